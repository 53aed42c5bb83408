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
} from "@casebook/platform/servers";
import type { Home } from "../home.ts";
import { numbered } from "./fleet.ts";
import { outsideServer, type Setting } from "./outside.ts";

const BROKERS = 3;
const REDIS_NODES = 6;

/** "cluster" is three private brokers, and "outside" is the Kafka that KAFKA_BROKERS names. */
export type EventLog = "kafka" | "cluster" | "redis" | "outside";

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
    const remembered = this.#home.state.events;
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

  /** They have files and ports apart from the lone server's, which runs beside them while it is drained. */
  async #nodes(kind: string, count: number): Promise<Node[]> {
    const home = this.#home;
    const nodes: Node[] = [];
    for (const name of numbered(kind, count)) {
      nodes.push({
        ...this.#installing,
        name,
        directory: home.path("cluster", name),
        logFile: home.logFile(name),
        port: await home.port(`cluster/${name}`),
        peerPort: await home.port(`cluster/${name}/peers`),
      });
    }
    return nodes;
  }
}
