// The event log on Redis Streams, for machines where Kafka can't be had. A topic is one stream, and a group
// has one active member, which holds a lease: order is kept, at the price of parallelism.
import { randomUUID } from "node:crypto";
import { z } from "zod";
import { unavailable } from "../api/index.ts";
import { every, type Log, until, type Worker } from "../flow/index.ts";
import { openRedis, primariesOf, type Redis } from "../redis/index.ts";
import {
  type EventLog,
  type Handler,
  type LogRecord,
  MAX_BATCH_BYTES,
  RETENTION_MS,
  SESSION_MS,
  sizeOf,
  type TopicReport,
} from "./log.ts";

const POLL_MS = 100;
const BATCH = 100;
/** A stream lives in memory, so what every group has handled goes once it is this old. */
const KEEP_HANDLED_MS = 60_000;

// A member's scripts take the same four keys, which share a hash tag: the stream, each group's offset, the lease,
// and how many records each group has passed.

/** Defines `info`, the stream's XINFO by name. */
const INFO = `
  local info, fields = {}, redis.call('XINFO', 'STREAM', KEYS[1])
  for i = 1, #fields, 2 do info[fields[i]] = fields[i + 1] end`;

/** Takes or renews the lease for member ARGV[2], and reads on from the offset of group ARGV[1]. */
const READ = `
  local holder = redis.call('GET', KEYS[3])
  if holder and holder ~= ARGV[2] then return {} end
  if redis.call('PTTL', KEYS[3]) < ${SESSION_MS - 1000} then redis.call('SET', KEYS[3], ARGV[2], 'PX', ${SESSION_MS}) end
  redis.call('HSETNX', KEYS[2], ARGV[1], '0-0')
  local offset = redis.call('HGET', KEYS[2], ARGV[1])
  local batch, bytes = {}, 0
  for _, entry in ipairs(redis.call('XRANGE', KEYS[1], '(' .. offset, '+', 'COUNT', ARGV[3])) do
    bytes = bytes + #entry[2][4]
    if bytes > ${MAX_BATCH_BYTES} and #batch > 0 then break end
    batch[#batch + 1] = entry
  end
  return batch`;

/** Moves the group's offset on by ARGV[4] records, to ARGV[3], unless the lease has passed to another member, and trims. */
const COMMIT = `
  if redis.call('GET', KEYS[3]) ~= ARGV[2] then return end
  redis.call('HSET', KEYS[2], ARGV[1], ARGV[3])
  ${INFO}
  -- At the end the count is known exactly, whatever was trimmed before the group came to it.
  if info['last-generated-id'] == ARGV[3] then redis.call('HSET', KEYS[4], ARGV[1], info['entries-added'])
  else redis.call('HINCRBY', KEYS[4], ARGV[1], ARGV[4]) end
  local keepFrom = redis.call('TIME')[1] * 1000 - ${KEEP_HANDLED_MS}
  for _, offset in ipairs(redis.call('HVALS', KEYS[2])) do
    keepFrom = math.min(keepFrom, tonumber(string.match(offset, '%d+')))
  end
  redis.call('XTRIM', KEYS[1], 'MINID', string.format('%d', keepFrom))`;

const RELEASE = `if redis.call('GET', KEYS[3]) == ARGV[2] then redis.call('DEL', KEYS[3]) end`;

/** Takes the stream and the counts. Returns how many records were ever added, and each group with its lag. */
const REPORT = `
  ${INFO}
  local groups, passed = {}, redis.call('HGETALL', KEYS[2])
  for i = 1, #passed, 2 do
    groups[#groups + 1] = { passed[i], math.min(info['length'], info['entries-added'] - passed[i + 1]) }
  end
  return { info['entries-added'], groups }`;

const report = z.tuple([z.int(), z.array(z.tuple([z.string(), z.int()]))]);
const entries = z.array(
  z.tuple([z.string(), z.tuple([z.literal("key"), z.string(), z.literal("value"), z.string()], z.string())]),
);

const recordOf = ([, [, key, , value, , note]]: z.infer<typeof entries>[number]): LogRecord => ({
  key,
  value,
  ...(note && { note }),
});

export class StreamsLog implements EventLog {
  readonly kind = "redis";
  readonly #redis: Redis;
  readonly #log: Log;

  private constructor(redis: Redis, log: Log) {
    this.#redis = redis;
    this.#log = log;
  }

  static async open(url: string, namespace: string, log: Log): Promise<StreamsLog> {
    // Every write waits for the disk, so this Redis gets longer than a cache does.
    const options = { keyPrefix: `${namespace}:`, commandTimeout: 5000, socketTimeout: 5000 };
    return new StreamsLog(await openRedis(url, log, options), log);
  }

  async publish(topic: string, record: LogRecord): Promise<void> {
    sizeOf(record);
    await this.#redis
      .xadd(
        `{${topic}}`,
        "MINID",
        "~",
        Date.now() - RETENTION_MS,
        "*",
        "key",
        record.key,
        "value",
        record.value,
        ...(record.note ? ["note", record.note] : []),
      )
      .catch((error) => Promise.reject(unavailable("The event log cannot be reached.", error)));
  }

  subscribe(topic: string, group: string, handle: Handler): Worker {
    const run = this.#asMember(topic, group);
    let stopped = false;

    const reader = every(POLL_MS, `Consuming ${topic}`, this.#log, async () => {
      while (!stopped) {
        const batch = entries.parse(await run(READ, BATCH));
        const last = batch.at(-1);
        if (!last) return;
        const pulse = setInterval(() => run(READ, 1).catch(() => {}), 1000);
        await handle(batch.map(recordOf)).finally(() => clearInterval(pulse));
        await run(COMMIT, last[0], batch.length);
      }
    });
    return {
      async stop() {
        stopped = true;
        await reader.stop();
        await run(RELEASE).catch(() => {});
      },
    };
  }

  async catchUp(topic: string, group: string): Promise<void> {
    const [newest] = await this.#redis.xrevrange(`{${topic}}`, "+", "-", "COUNT", 1);
    if (!newest) return;
    await until(`${group} to catch up with ${topic}`, async () => {
      const offset = (await this.#redis.hget(`{${topic}}:offsets`, group)) ?? "0-0";
      return (await this.#redis.xrange(`{${topic}}`, `(${offset}`, newest[0], "COUNT", 1)).length === 0;
    });
  }

  async backlog(topic: string, group: string, handle: Handler) {
    const [[end] = []] = await this.#redis.xrevrange(`{${topic}}`, "+", "-", "COUNT", 1);
    let offset = (await this.#redis.hget(`{${topic}}:offsets`, group)) ?? "0-0";
    let count = 0;
    while (end) {
      const batch = entries.parse(await this.#redis.xrange(`{${topic}}`, `(${offset}`, end, "COUNT", BATCH));
      const last = batch.at(-1);
      if (!last) break;
      await handle(batch.map(recordOf));
      [offset, count] = [last[0], count + batch.length];
    }
    return async () => {
      if (count === 0) return;
      const run = this.#asMember(topic, group);
      await run(READ, 1);
      await run(COMMIT, offset, count);
      await run(RELEASE);
    };
  }

  async topics(): Promise<TopicReport[]> {
    // A scan neither adds the client's prefix to its pattern nor takes it off the keys.
    const { keyPrefix = "" } = this.#redis.options;
    const scan = { match: `${keyPrefix}{*}`, count: 1000 };
    const keys: string[][][] = await Promise.all(
      primariesOf(this.#redis).map((server) => server.scanStream(scan).toArray()),
    );
    return Promise.all(
      [...new Set(keys.flat(2))].map(async (key) => {
        const name = key.slice(keyPrefix.length + 1, -1);
        const [published, groups] = report.parse(
          await this.#redis.eval(REPORT, 2, `{${name}}`, `{${name}}:passed`),
        );
        return { name, published, groups: groups.map(([name, lag]) => ({ name, lag })) };
      }),
    );
  }

  async drop(topics: string[]): Promise<void> {
    for (const topic of topics)
      await this.#redis.del(`{${topic}}`, `{${topic}}:offsets`, `{${topic}}:passed`);
  }

  async ping(): Promise<void> {
    await this.#redis.ping();
  }

  async close(): Promise<void> {
    this.#redis.disconnect();
  }

  /** Returns the way to run scripts as a new member of the group. */
  #asMember(topic: string, group: string) {
    const member = randomUUID();
    const keys = [`{${topic}}`, `{${topic}}:offsets`, `{${topic}}:lease:${group}`, `{${topic}}:passed`];
    return (script: string, ...args: (string | number)[]) =>
      this.#redis.eval(script, keys.length, ...keys, group, member, ...args);
  }
}
