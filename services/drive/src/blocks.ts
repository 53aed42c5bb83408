// A namespace's blocks, by hash. A block has a row only once its bytes are on disk, and every question here is about
// one namespace, so a hash tells nothing of anyone else's files.
import { randomUUID } from "node:crypto";
import { type Block, HASH_BYTES } from "@casebook/chunking";
import { Problem } from "@casebook/platform/api";
import type { Db, Queries } from "@casebook/platform/db";
import type { Log } from "@casebook/platform/flow";
import { sql } from "drizzle-orm";
import { MAX_HASHES, MAX_UPLOAD_BYTES } from "./api.ts";
import { discard, gathered } from "./buffers.ts";
import type { Filled } from "./content.ts";
import { checkStorage, type Opened, wasWritten } from "./namespaces.ts";
import type { Packs, Place } from "./packs.ts";
import { blocks } from "./schema.ts";
import { seal, unseal } from "./seal.ts";

const READ_BYTES = 2 ** 20;
const TOO_MUCH = new Problem(413, `Send at most ${MAX_HASHES} blocks and ${MAX_UPLOAD_BYTES} bytes at once.`);

type Stored = Block & Place & { damaged: boolean; isStale: boolean };

/** Hashes travel to Postgres as one value of bytes, which is half their size in hexadecimal and needs no parsing. */
export const among = (hashes: string[]) => sql`any(array(
  select substring(${Buffer.from(hashes.join(""), "hex")}::bytea from at for ${sql.raw(String(HASH_BYTES))})
  from generate_series(1, ${HASH_BYTES * hashes.length}::int, ${sql.raw(String(HASH_BYTES))}) as at))`;

export async function locate(
  db: Queries,
  namespaceId: string,
  hashes: string[],
): Promise<Map<string, Stored>> {
  const { rows } = await db.execute<Stored & Record<string, unknown>>(sql`
    select encode(hash, 'hex') as hash, size, pack, cold, start, length, damaged,
           used_at < now() - interval '1 hour' as "isStale"
    from ${blocks} where namespace_id = ${namespaceId} and hash = ${among(hashes)}`);
  return new Map(rows.map((row) => [row.hash, row]));
}

export class Blocks {
  readonly bytes = { stored: 0, read: 0 };
  readonly #db: Db;
  readonly #packs: Packs;
  readonly #log: Log;

  constructor(db: Db, packs: Packs, log: Log) {
    this.#db = db;
    this.#packs = packs;
    this.#log = log;
  }

  /** Returns the places in `hashes` of those that must be sent. The collector leaves the others alone for a day. */
  async findMissing({ id }: Opened, hashes: string[]): Promise<number[]> {
    const found = await this.#use(id, hashes);
    return hashes.flatMap((hash, i) => (found.get(hash)?.damaged === false ? [] : i));
  }

  /** Stores all of them as one pack, or none. A block that is sent again is read from its new place. */
  async put(namespace: Opened, source: Iterable<Filled> | AsyncIterable<Filled>): Promise<void> {
    checkStorage(namespace);
    const pack = randomUUID();
    const rows = new Map<string, Block & { start: number; length: number }>();
    async function* records() {
      let [start, count, received] = [0, 0, 0];
      for await (const { hash, size, bytes } of source) {
        received += size;
        if (++count > MAX_HASHES || received > MAX_UPLOAD_BYTES) throw TOO_MUCH;
        const parts = seal(namespace.key, bytes);
        const length = parts.reduce((sum, part) => sum + part.length, 0);
        rows.set(hash, { hash, size, start, length });
        start += length;
        yield parts;
      }
      if (count === 0) throw new Problem(400, "The body holds no blocks.");
    }
    const written = await this.#packs.put(namespace.id, { pack, cold: false }, gathered(records()));
    this.bytes.stored += written;
    // Sorted, so that two who send the same blocks wait for each other and do not deadlock.
    await this.#db.execute(sql`
      with stored as (
        insert into ${blocks} (namespace_id, hash, size, pack, start, length)
        select ${namespace.id}, decode(hash, 'hex'), size, ${pack}, start, length
        from json_to_recordset(${JSON.stringify([...rows.values()])}) as sent (hash text, size int, start int, length int)
        order by 2
        on conflict (namespace_id, hash) do update
        set (pack, start, length, cold, damaged, used_at) = (excluded.pack, excluded.start, excluded.length, false, false, now())
        returning 1)
      ${wasWritten(namespace.id, written)} and (select count(*) from stored) > 0`);
  }

  /** Each block in turn, verified, or undefined for one that is unknown or damaged. */
  async *read(namespace: Opened, hashes: string[]): AsyncGenerator<Filled | undefined> {
    const found = await this.#use(namespace.id, hashes);
    for (const run of runsOf(hashes.map((hash) => found.get(hash)))) {
      const [first, last] = [run[0], run.at(-1)];
      if (!first || !last) {
        yield undefined;
        continue;
      }
      const bytes = await this.#packs.read(namespace.id, { ...first, length: endOf(last) - first.start });
      this.bytes.read += bytes.length;
      for (const stored of run) {
        const record = bytes.subarray(stored.start - first.start, endOf(stored) - first.start);
        const block = stored.damaged ? undefined : unseal(namespace.key, record, stored);
        yield block ?? (await this.#readAgain(namespace, stored.hash));
      }
      discard(bytes);
    }
  }

  /** The block may only have moved to another pack since it was looked up. */
  async #readAgain({ id, key }: Opened, hash: string): Promise<Filled | undefined> {
    const stored = (await locate(this.#db, id, [hash])).get(hash);
    if (!stored) return undefined;
    const block = unseal(key, await this.#packs.read(id, stored), stored);
    if (stored.damaged === !block) return block;
    if (!block) this.#log.error(`A block in pack ${stored.pack} of namespace ${id} is damaged or gone`);
    await this.#db.execute(sql`
      update ${blocks} set damaged = ${!block}
      where namespace_id = ${id} and hash = decode(${hash}, 'hex') and pack = ${stored.pack}`);
    return block;
  }

  /** Looks blocks up, and notes that they are in use. One that the collector takes meanwhile is not returned. */
  async #use(namespaceId: string, hashes: string[]): Promise<Map<string, Stored>> {
    const found = await locate(this.#db, namespaceId, hashes);
    const stale = [...found.values()].flatMap(({ hash, isStale }) => (isStale ? hash : []));
    if (stale.length === 0) return found;
    await this.#db.execute(sql`
      update ${blocks} set used_at = now() where namespace_id = ${namespaceId} and hash = any(array(
        select hash from ${blocks} where namespace_id = ${namespaceId} and hash = ${among(stale)}
        order by hash for update))`);
    return locate(this.#db, namespaceId, hashes);
  }
}

const endOf = ({ start, length }: Place) => start + length;

/** Blocks that were stored together are mostly read together: neighbours share one read. An unknown one is empty. */
function runsOf(places: (Stored | undefined)[]): Stored[][] {
  const runs: Stored[][] = [];
  for (const place of places) {
    const run = runs.at(-1);
    const [first, last] = [run?.[0], run?.at(-1)];
    const follows = first && last && place?.pack === last.pack && place.start === endOf(last);
    if (follows && endOf(place) - first.start <= READ_BYTES) run?.push(place);
    else runs.push(place ? [place] : []);
  }
  return runs;
}
