// A Redis Cluster, on the same terms as one Redis: a quick answer or a quick error. A command goes to the primary
// that this client knows of, and is never redirected. So no answer comes from a promoted replica, which may have
// missed writes, until "change" has told the caller that the servers have changed.
import { isIP } from "node:net";
import { Cluster, type Command, type Redis, type RedisOptions } from "ioredis";
import { cork } from "./cork.ts";

const LOOK_AGAIN_MS = 200;
/** The replies of a node that does not serve a key, or not now. */
const ELSEWHERE = /^(MOVED|ASK|CLUSTERDOWN) /;

/** The nodes to ask first, if `url` names a Cluster: `redis://host:6379?cluster`, or `?cluster=more:6379,…`. */
export function seedsOf(url: URL): { host: string; port: number }[] | undefined {
  const others = url.searchParams.get("cluster")?.split(",").filter(Boolean);
  if (!others) return undefined;
  return [url.host, ...others].map((address) => {
    const { hostname, port } = new URL(`redis://${address}`);
    return { host: hostname.replace(/^\[|]$/g, ""), port: Number(port || 6379) };
  });
}

export class RedisCluster extends Cluster {
  readonly #commandTimeoutMs: number | undefined;
  #primaries: Redis[] = [];
  #look: NodeJS.Timeout | undefined;

  constructor(
    url: URL,
    { keyPrefix, commandTimeout, retryStrategy, ...options }: Omit<RedisOptions, "replyMapping">,
  ) {
    const seeds = seedsOf(url) ?? [];
    const host = seeds[0]?.host ?? "";
    super(seeds, {
      keyPrefix,
      enableOfflineQueue: false,
      enableReadyCheck: false, // One shard without a primary must not keep a client from the others.
      clusterRetryStrategy: retryStrategy,
      clusterNodeRetryStrategy: retryStrategy,
      dnsLookup: (name, found) => found(null, name), // A certificate is for the name, not its address.
      redisOptions: {
        ...options,
        enableAutoPipelining: false,
        username: decodeURIComponent(url.username),
        password: decodeURIComponent(url.password),
        tls: url.protocol === "rediss:" ? { servername: isIP(host) ? undefined : host } : undefined,
      },
    });
    this.#commandTimeoutMs = commandTimeout;
    this.on("+node", (node: Redis) => {
      cork(node);
      node.on("close", () => {
        if (!this.#primaries.includes(node)) return;
        this.emit("change");
        this.#lookAgain();
      });
    });
    this.on("refresh", () => this.#notePrimaries());
  }

  /** The timeout is set here. On the nodes it would also cover a whole handshake when the slots are asked for. */
  override sendCommand(...[command, ...rest]: Parameters<Cluster["sendCommand"]>): unknown {
    const sent = super.sendCommand(command, ...rest);
    this.#limit(command);
    return sent;
  }

  override handleError(error: Error, _ttl: object, handlers: { defaults(): void }): void {
    if (error.name !== "ReplyError" || ELSEWHERE.test(error.message)) this.#lookAgain();
    handlers.defaults();
  }

  #limit(command: Command): void {
    if (this.#commandTimeoutMs && !command.isSettled) command.setTimeout(this.#commandTimeoutMs);
  }

  #notePrimaries(): void {
    const [before, now] = [this.#primaries, this.nodes("master")];
    this.#primaries = now;
    for (const node of now) if (node.status === "wait") node.connect().catch(() => {});
    if (now.length !== before.length || now.some((node) => !before.includes(node))) this.emit("change");
  }

  /** Asks who serves each slot. If no node answers, it starts again from the seeds, which may have moved. */
  #lookAgain(): void {
    this.#look ??= setTimeout(() => {
      this.#look = undefined;
      if (this.status !== "ready") return;
      this.refreshSlotsCache((error) => {
        if (error && this.status === "ready") this.disconnect(true);
      });
    }, LOOK_AGAIN_MS).unref();
  }
}
