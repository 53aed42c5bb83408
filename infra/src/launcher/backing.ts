// The backing servers of a stack: the one that the environment names, or else a private one on the data
// directory.
import { Fixable } from "@casebook/platform/flow";
import {
  type Cluster,
  findKafka,
  type Installing,
  kafkaCluster,
  kafkaServer,
  type Node,
  postgresServer,
  redisCluster,
  redisServer,
  type Server,
  s3Server,
} from "@casebook/platform/servers";
import type { Home } from "../home.ts";
import { numbered } from "./fleet.ts";
import { outsideServer, type Setting } from "./outside.ts";

const BROKERS = 3;
const REDIS_NODES = 6;

/** "cluster" is three private brokers, and "outside" is the Kafka that KAFKA_BROKERS names. */
export type EventLog = "kafka" | "cluster" | "redis" | "outside";

type BlobStore = "directory" | "cluster" | "outside";

/** A lone server is one node, and an outside server has none. */
export type Backing = Cluster;

const alone = (server: Server): Backing => ({ url: server.url, nodes: [server] });
const isPrivateKafka = (log?: EventLog) => log === "kafka" || log === "cluster";

async function outside(setting: Setting): Promise<Backing | undefined> {
  const server = await outsideServer(setting);
  return server && { ...server, nodes: [] };
}

export class BackingServers {
  readonly #home: Home;
  readonly #installing: Installing;
  readonly #clustered: boolean;

  constructor(home: Home, clustered: boolean, installing: Installing) {
    this.#home = home;
    this.#clustered = clustered;
    this.#installing = installing;
  }

  async postgres(): Promise<Backing> {
    return (
      (await outside("DATABASE_URL")) ??
      alone(
        await postgresServer({ ...(await this.#place("postgres")), password: this.#home.secret("postgres") }),
      )
    );
  }

  async redis(): Promise<Backing> {
    const named = await outside("REDIS_URL");
    if (named) return named;
    if (!this.#clustered) return this.#loneRedis("redis");
    return redisCluster(await this.#nodes("redis", REDIS_NODES), this.#home.secret("redis"));
  }

  async eventLog(kind: EventLog): Promise<Backing> {
    if (kind === "redis") return this.#loneRedis("streams");
    if (kind === "cluster") return kafkaCluster(await this.#nodes("kafka", BROKERS));
    const named = kind === "outside" ? await outside("KAFKA_BROKERS") : undefined;
    if (named) return named;
    const peerPort = await this.#home.port("kafka-controller");
    return alone(await kafkaServer({ ...(await this.#place("kafka")), peerPort }));
  }

  /**
   * The event log to run on, and the one to drain first if that is a change. A stack stays on Redis Streams
   * until told otherwise, and leaves Kafka unasked only if Kafka can't be had.
   */
  async chooseEventLog(asked?: "kafka" | "redis"): Promise<{ use: EventLog; drain?: EventLog }> {
    const hasOutside = Boolean(process.env.KAFKA_BROKERS);
    const remembered = this.#home.state[this.#home.hasGuest ? "guestEvents" : "events"];
    let last = remembered === "outside" && !hasOutside ? undefined : remembered;
    let use: EventLog = this.#clustered ? "cluster" : "kafka";
    if (hasOutside && asked !== "redis") use = "outside";
    else if ((asked ?? last) === "redis") use = "redis";

    if (isPrivateKafka(use) || isPrivateKafka(last)) {
      await findKafka(this.#installing).catch((error) => {
        if ((isPrivateKafka(use) && asked) || !(error instanceof Fixable)) throw error;
        this.#installing.progress?.(`Kafka can't be had. ${error.message}`);
        if (isPrivateKafka(use)) use = "redis";
        if (isPrivateKafka(last)) last = undefined;
      });
    }
    return { use, drain: last === use ? undefined : last };
  }

  async blobStore(kind: BlobStore): Promise<Backing> {
    const home = this.#home;
    // Asked in any case, so that half of a bucket's settings is an error.
    const named = await outside("S3_BUCKET");
    if (kind === "outside" && named) return named;
    if (kind !== "cluster") return { url: home.path("blobs"), nodes: [] };
    const portFor = (name: string) => home.port(`cluster/s3/${name}`);
    return alone(await s3Server({ ...(await this.#node("s3")), password: home.secret("s3"), portFor }));
  }

  /**
   * The blob store to run on, and the one whose files must move into it. An outside database with an outside bucket
   * has nothing to do with a private database's files, so they stay.
   */
  chooseBlobStore(): { use: BlobStore; empty?: BlobStore } {
    const { S3_BUCKET } = process.env;
    if (S3_BUCKET && this.#home.hasGuest) return { use: "outside" };
    const last = this.#home.state.blobs ?? "directory";
    if (last === "outside" && !S3_BUCKET)
      throw new Fixable(
        'This stack\'s files are in a bucket: set S3_BUCKET again, or start afresh with "casebook reset".',
      );
    const use = S3_BUCKET ? "outside" : this.#clustered ? "cluster" : "directory";
    if (use !== last) return { use, empty: last };
    // A lab that runs while the stack is down leaves its result in the directory.
    return { use, empty: use === "directory" ? undefined : "directory" };
  }

  async #loneRedis(role: "redis" | "streams"): Promise<Backing> {
    return alone(
      await redisServer({ ...(await this.#place(role)), role, password: this.#home.secret("redis") }),
    );
  }

  async #place(name: "postgres" | "redis" | "streams" | "kafka") {
    const home = this.#home;
    return {
      ...this.#installing,
      name,
      directory: home.path(name),
      logFile: home.logFile(name),
      port: await home.port(name),
    };
  }

  /** It has files and ports apart from the lone server's, which runs beside it while it is drained. */
  async #node(name: string) {
    const home = this.#home;
    return {
      ...this.#installing,
      name,
      directory: home.path("cluster", name),
      logFile: home.logFile(name),
      port: await home.port(`cluster/${name}`),
    };
  }

  async #nodes(kind: string, count: number): Promise<Node[]> {
    const nodes: Node[] = [];
    for (const name of numbered(kind, count))
      nodes.push({ ...(await this.#node(name)), peerPort: await this.#home.port(`cluster/${name}/peers`) });
    return nodes;
  }
}
