// Home timelines in Redis. Each is one string: a stamp, a floor, and then post IDs in the order they arrived.
// One whose stamp is its reader's version holds every post above its floor that has been pushed to them.
// Only a read makes one, and it expires when no one reads it, so an idle reader costs a fan-out no write.
import { randomBytes } from "node:crypto";
import { hash32 } from "@casebook/hashing";
import type { Redis } from "@casebook/platform/redis";
import type { Generation } from "./generation.ts";
import { ID_BYTES, Ids, type Run } from "./ids.ts";

export const CAP = 500;
/** A timeline grows by this many before it is trimmed, so that only one push in a hundred rewrites it. */
const SLACK = 100;
const STAMP_BYTES = 16;
const HEADER_BYTES = STAMP_BYTES + ID_BYTES;
/** A script may touch only keys with one hash tag. This many tags bound the nodes of a Cluster that can share. */
const SHARDS = 32;
/** Redis does nothing else while a script runs, so this many pushes go at once, and reads get in between. */
const PUSHES_AT_ONCE = 4000;

/** Appends the i-th ID in ARGV[1] to KEYS[i], if that exists. Trimming raises the floor past what it drops. */
const PUSH = `
  local function halves(bytes, at) return struct.unpack('>I4I4', bytes, at) end
  local written = 0
  for i, key in ipairs(KEYS) do
    if redis.call('EXISTS', key) == 1 then
      written = written + 1
      local length = redis.call('APPEND', key, ARGV[1]:sub(8 * i - 7, 8 * i))
      if length > ${HEADER_BYTES + ID_BYTES * (CAP + SLACK)} then
        local timeline, keepFrom = redis.call('GET', key), length - ${ID_BYTES * CAP} + 1
        local high, low = 0, 0
        for at = ${STAMP_BYTES + 1}, keepFrom - 1, 8 do
          local h, l = halves(timeline, at)
          if h > high or (h == high and l > low) then high, low = h, l end
        end
        local header = timeline:sub(1, ${STAMP_BYTES}) .. struct.pack('>I4I4', high, low)
        redis.call('SET', key, header .. timeline:sub(keepFrom), 'KEEPTTL')
      end
    end
  end
  return written`;

/** Leaves an empty timeline to catch pushes, stamped ARGV[1], or joins the one that another rebuild has left. */
const BEGIN_REBUILD = `
  local stamp = redis.call('GETRANGE', KEYS[1], 0, ${STAMP_BYTES - 1})
  if stamp:sub(1, 1) == '?' and redis.call('GETRANGE', KEYS[1], ${STAMP_BYTES}, ${HEADER_BYTES - 1}) == string.rep('\\0', 8) then
    return stamp
  end
  redis.call('SET', KEYS[1], ARGV[1] .. string.rep('\\0', 8), 'EX', 60)
  return ARGV[1]`;

/** Puts ARGV[2] ahead of what was caught meanwhile, unless the catcher has been evicted or trimmed. */
const END_REBUILD = `
  local caught = redis.call('GET', KEYS[1])
  if caught and caught:sub(1, ${HEADER_BYTES}) == ARGV[1] .. string.rep('\\0', 8) then
    redis.call('SET', KEYS[1], ARGV[2] .. caught:sub(${HEADER_BYTES + 1}), 'EX', ARGV[3])
  end`;

export interface Reader {
  id: string;
  version: number;
  generation: string;
}

export type Push = [readerId: string, postId: bigint];

const shardOf = (readerId: string) => hash32(readerId, 0) % SHARDS;
const keyOf = (generation: string, readerId: string, shard = shardOf(readerId)) =>
  `{home${shard}}:${generation}:${readerId}`;
const stampOf = (version: number) => String(version).padStart(STAMP_BYTES, "0");

/** Every method rejects if Redis cannot be reached. */
export class Timelines {
  /** Pushes so far, by what became of them. */
  readonly pushes = { written: 0, skipped: 0 };
  readonly #redis: Redis;
  readonly #generation: Generation;
  readonly #idleSeconds: number;

  constructor(redis: Redis, generation: Generation, idleSeconds: number) {
    this.#redis = redis;
    this.#generation = generation;
    this.#idleSeconds = idleSeconds;
  }

  /** A key may be there and prove nothing: its rebuild is not finished, or its reader has followed someone since. */
  async read(reader: Reader): Promise<Run | undefined> {
    const bytes = await this.#redis.getexBuffer(await this.#keyOf(reader), "EX", this.#idleSeconds);
    if (bytes?.toString("latin1", 0, STAMP_BYTES) !== stampOf(reader.version)) return undefined;
    return { floor: bytes.readBigUInt64BE(STAMP_BYTES), ids: Ids.unpack(bytes.subarray(HEADER_BYTES)) };
  }

  /**
   * The catcher is in place before `newest` asks Postgres. So a post either committed in time for that query,
   * or is pushed afterwards and caught.
   */
  async rebuild(reader: Reader, newest: (count: number) => Promise<Ids>): Promise<Run> {
    const key = await this.#keyOf(reader);
    const mine = `?${randomBytes(STAMP_BYTES)
      .toString("base64")
      .slice(0, STAMP_BYTES - 1)}`;
    const catcher = String(await this.#redis.eval(BEGIN_REBUILD, 1, key, mine));

    const ids = await newest(CAP);
    const floor = ids.floorOf(CAP);
    const timeline = Buffer.concat([
      Buffer.from(stampOf(reader.version)),
      Ids.of([floor]).pack(),
      ids.pack(),
    ]);
    await this.#redis.eval(END_REBUILD, 1, key, catcher, timeline, this.#idleSeconds);
    return { ids, floor };
  }

  async forget(reader: Reader): Promise<void> {
    await this.#redis.del(await this.#keyOf(reader));
  }

  /** Safe to repeat: a read ignores an ID that is there twice. */
  async push(namedGeneration: string, pushes: Push[]): Promise<void> {
    for (let from = 0; from < pushes.length; from += PUSHES_AT_ONCE) {
      const shards = new Map<number, Push[]>();
      for (const push of pushes.slice(from, from + PUSHES_AT_ONCE)) {
        const shard = shardOf(push[0]);
        if (!shards.get(shard)?.push(push)) shards.set(shard, [push]);
      }
      const generation = await this.#generation.confirm(namedGeneration);
      await Promise.all([...shards].map(([shard, some]) => this.#pushToShard(generation, shard, some)));
    }
  }

  async #pushToShard(generation: string, shard: number, pushes: Push[]): Promise<void> {
    const keys = pushes.map(([readerId]) => keyOf(generation, readerId, shard));
    const postIds = Buffer.from(BigUint64Array.from(pushes, ([, postId]) => postId).buffer).swap64();
    const written = Number(await this.#redis.eval(PUSH, keys.length, ...keys, postIds));
    this.pushes.written += written;
    this.pushes.skipped += keys.length - written;
  }

  async #keyOf({ generation, id }: Reader): Promise<string> {
    return keyOf(await this.#generation.confirm(generation), id);
  }
}
