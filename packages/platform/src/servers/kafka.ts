// A private Apache Kafka, run from the jars on Maven Central: one node or several, each both broker and controller.
import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { Fixable } from "../flow/index.ts";
import { Child, type Cluster, type Node, type Server, setupFailed } from "./child.ts";
import { installOnce } from "./installs.ts";
import { accepts } from "./ports.ts";
import { findProgram, type Installing, PROGRAMS } from "./programs.ts";

const VERSION = "4.2.1";

const POM = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>casebook</groupId><artifactId>kafka</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>${VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.logging.log4j</groupId><artifactId>log4j-slf4j-impl</artifactId><version>2.25.4</version>
    </dependency>
  </dependencies>
</project>`;

const LOGGING = `rootLogger.level=WARN
rootLogger.appenderRef.console.ref=console
appender.console.type=Console
appender.console.name=console
appender.console.layout.type=PatternLayout
appender.console.layout.pattern=%d %p %m%n`;

/** A small heap, and only the quick compiler: the broker starts sooner and idles lighter. */
const JVM = ["-Xms64m", "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"];

const ALONE = `
# A killed broker may register again only after its old session has run out.
broker.heartbeat.interval.ms=1000
broker.session.timeout.ms=5000`;

const AMONG_OTHERS = `
# A silent broker's partitions get new leaders when its session runs out.
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=3000
# The replicas share a machine, and so a power cut.
log.flush.interval.messages=1
# They all stop together, and the last would wait in vain for a quorum to take its partitions.
controlled.shutdown.enable=false`;

function properties(self: Node, all: Node[]): string {
  const majority = Math.floor(all.length / 2) + 1;
  return `
process.roles=broker,controller
node.id=${all.indexOf(self) + 1}
controller.quorum.voters=${all.map(({ peerPort }, i) => `${i + 1}@127.0.0.1:${peerPort}`)}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:${self.port},CONTROLLER://127.0.0.1:${self.peerPort}
advertised.listeners=PLAINTEXT://127.0.0.1:${self.port}
log.dirs=data
# Unless told not to, an idle controller writes and syncs an empty record twice a second.
metadata.max.idle.interval.ms=0
auto.create.topics.enable=false
default.replication.factor=${all.length}
min.insync.replicas=${majority}
offsets.topic.replication.factor=${all.length}
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=${all.length}
transaction.state.log.min.isr=${majority}
share.coordinator.state.topic.replication.factor=${all.length}
share.coordinator.state.topic.min.isr=${majority}
group.initial.rebalance.delay.ms=0
log.cleaner.dedupe.buffer.size=16777216
# After weeks switched off, consumers get five minutes to read what retention is about to delete.
log.initial.task.delay.ms=300000
${all.length === 1 ? ALONE : AMONG_OTHERS}
`;
}

/** Returns the command that runs a class of Kafka's. */
export async function findKafka(options: Installing = {}): Promise<[string, ...string[]]> {
  const java = await findProgram(PROGRAMS.java, options);
  async function download(directory: string) {
    const { stderr } = await execa(java, ["-XshowSettings:properties", "-version"]);
    const env = { JAVA_HOME: /java\.home = (.+)/.exec(stderr)?.[1] };
    const maven = await findProgram(PROGRAMS.maven, options, env);
    options.progress?.(`Downloading Apache Kafka ${VERSION} (first time only)`);
    await mkdir(directory);
    await writeFile(join(directory, "pom.xml"), POM);
    const goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";
    const flags = [
      "--batch-mode",
      "--quiet",
      "--strict-checksums",
      "-DincludeScope=runtime",
      "-DoutputDirectory=libs",
    ];
    const { failed, stdout } = await execa(maven, [goal, ...flags], { cwd: directory, env, reject: false });
    if (failed)
      throw new Fixable(
        `Maven could not download Kafka: check the network and try again (${stdout.split("\n")[0]}).`,
      );
  }
  const directory = await installOnce(`kafka-${VERSION}`, options.lookOnly ? undefined : download);
  if (!directory) throw new Fixable('Kafka has not been downloaded: run "casebook up".');
  return [java, ...JVM, "-Dlog4j2.configurationFile=log4j2.properties", "-cp", join(directory, "libs", "*")];
}

const metaFile = ({ directory }: Node) => join(directory, "data", "meta.properties");

/** The first node to be formatted chooses it. */
async function clusterIdOf(places: Node[]): Promise<string> {
  const meta = places.map(metaFile).find(existsSync);
  const kept = meta && /^cluster\.id=(.+)/m.exec(await readFile(meta, "utf8"))?.[1];
  return kept || randomBytes(16).toString("base64url");
}

/** `settings` override the usual properties. */
export async function kafkaServer(place: Node, all = [place], settings = ""): Promise<Server> {
  const { name, directory, logFile, port } = place;
  const [java, ...flags] = await findKafka(place);
  const config = join(directory, "server.properties");
  await mkdir(directory, { recursive: true, mode: 0o700 });
  await writeFile(config, properties(place, all) + settings);
  await writeFile(join(directory, "log4j2.properties"), LOGGING);
  if (!existsSync(metaFile(place))) {
    const clusterId = `--cluster-id=${await clusterIdOf(all)}`;
    await execa(java, [...flags, "kafka.tools.StorageTool", "format", clusterId, "--config", config], {
      cwd: directory,
    }).catch(setupFailed("Kafka"));
  }
  const child = new Child({
    name,
    command: [java, ...flags, "kafka.Kafka", config],
    cwd: directory,
    logFile,
    isReady: () => accepts(port), // The broker opens its port last.
  });
  return { url: `127.0.0.1:${port}`, child };
}

/** Start the nodes side by side: none is ready without a majority. */
export async function kafkaCluster(places: Node[]): Promise<Cluster> {
  const nodes: Server[] = [];
  for (const place of places) nodes.push(await kafkaServer(place, places));
  return { url: nodes.map(({ url }) => url).join(), nodes };
}
