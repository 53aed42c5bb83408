// The one way to change files. Under its owner's lock a commit is checked whole (bases, tree, blocks, quota) before
// any of it is written, so one that is refused leaves no trace, and concurrent ones can share a transaction.
import { BlockList, ENTRY_BYTES, HASH_BYTES, type Piece, patch } from "@casebook/chunking";
import { invalid, Problem } from "@casebook/platform/api";
import { afterCommit, type Db, isRefusal, type Queries, transaction } from "@casebook/platform/db";
import { batched } from "@casebook/platform/flow";
import { sql } from "drizzle-orm";
import { MAX_BLOCKS, type Version } from "./api.ts";
import { hashOfList } from "./content.ts";
import { append, readCursor, readJournal, spell } from "./journal.ts";
import {
  checkQuota,
  checkStorage,
  lockOwners,
  type Namespaces,
  type Opened,
  wasWritten,
} from "./namespaces.ts";
import { prune, type Terms } from "./retention.ts";
import { blocks, versions } from "./schema.ts";
import { checkTree } from "./tree.ts";
import { findVersion, listsOf } from "./versions.ts";

/** About what a version's row takes, so that empty files are not free. */
export const ROW_BYTES = 200;
const CHECKED_AT_ONCE = 20_000;

type Wanted = Pick<Version, "path" | "kind"> &
  Partial<Pick<Version, "executable" | "modifiedAt">> & { base?: number; source?: number; blocks?: Piece[] };

interface Order {
  namespace: Opened;
  changes: Wanted[];
  cursor?: string;
  deviceId?: string;
}

/** `made` has a version for each change, and then one for each folder that had to be made. */
type Committed = { made: Version[]; createdAt: string; cursor: string };

export type Commit = (order: Order) => Promise<Committed>;

export function committer(
  db: Db,
  namespaces: Namespaces,
  terms: Terms,
  tell: (namespaceId: string, position: number) => void,
): Commit {
  async function apply(tx: Queries, { namespace: { id, userId }, changes, deviceId, ...order }: Order) {
    // Opened again, for the role and the usage as they are under the lock.
    const namespace = await namespaces.open(userId, id, "writer", tx);
    const cursor = order.cursor === undefined ? undefined : readCursor(order.cursor);
    const { position } = await readJournal(tx, id, cursor);
    const { folders, replaced } = await checkTree(tx, id, changes);
    const lists = await assemble(tx, id, changes);

    const createdAt = new Date().toISOString();
    const all: Wanted[] = [...changes, ...folders.map((path) => ({ path, kind: "folder" as const }))];
    const made = all.map(({ path, kind, executable = false, modifiedAt = createdAt }, i): Version => {
      const list = lists[i];
      const [size, hash] = kind === "file" && list ? [list.size, hashOfList(list)] : [0, ""];
      const about = { executable, modifiedAt, createdAt, userId, deviceId: deviceId ?? null };
      return { version: position + i + 1, path, kind, size, hash, ...about };
    });
    const growth = sizeOf(made) - sizeOf(replaced);
    checkQuota(namespace, growth);
    // Deleting what is not there frees nothing, and still adds a row.
    const onlyDeletes = changes.every(({ kind }) => kind === "deleted") && replaced.length === changes.length;
    if (!onlyDeletes) checkStorage(namespace);

    await write(tx, id, made, lists, replaced, growth);
    const entry = await append(tx, id, position + made.length);
    if (replaced.length > 0) await prune(tx, id, terms, replaced);
    afterCommit(tx, () => tell(id, entry.position));
    // A caller who had everything, and knows all that was made, need not be sent its own changes.
    const after = cursor?.after === position && folders.length === 0 ? entry.position : (cursor?.after ?? 0);
    return { made, createdAt, cursor: spell({ ...entry, after }) };
  }

  return batched<Order, Committed>(
    (orders: Order[]) =>
      transaction(db, async (tx) => {
        await lockOwners(
          tx,
          orders.map(({ namespace }) => namespace.ownerId),
        );
        const results = [];
        for (const order of orders) results.push(await apply(tx, order).catch(asResult));
        return results;
      }),
    // A large commit goes alone, and leaves other connections for the small ones.
    { concurrency: 4, maxWeight: 32, weigh: weightOf, maxWaiting: 1000, blamesAnItem: isRefusal },
  );
}

export async function commitOne(commit: Commit, namespace: Opened, change: Wanted): Promise<Version> {
  const [version] = (await commit({ namespace, changes: [change] })).made;
  if (!version) throw new Error("A commit made no version");
  return version;
}

/** The old version's blocks are named again, not copied. What it replaces stays in the history. */
export async function restore(db: Db, commit: Commit, namespace: Opened, source: number): Promise<Version> {
  const { path, kind, executable } = await findVersion(db, namespace.id, source);
  if (kind === "deleted") throw invalid("version", "is a deletion: restore the one before it");
  const count = (await listsOf(db, namespace.id, [source])).get(source)?.length ?? 0;
  return commitOne(commit, namespace, { path, kind, executable, source, blocks: [[0, count]] });
}

function asResult(error: unknown): Problem {
  if (error instanceof Problem) return error;
  throw error;
}

const sizeOf = (some: Version[]) => some.reduce((sum, { size }) => sum + size, 0);

/** An entry is 48 characters of base64. */
const countOf = (changes: Wanted[]) =>
  changes
    .flatMap(({ blocks = [] }) => blocks)
    .reduce((sum, piece) => sum + (typeof piece === "string" ? piece.length / 48 : piece[1]), 0);

const weightOf = ({ changes }: Order) => changes.length + countOf(changes) / 100;

async function hasDamage(tx: Queries, namespaceId: string): Promise<boolean> {
  const { rows } = await tx.execute(
    sql`select 1 from ${blocks} where namespace_id = ${namespaceId} and damaged limit 1`,
  );
  return rows.length > 0;
}

/** Each change's list of blocks. They are looked up, except a source's while the namespace has none that is damaged. */
async function assemble(tx: Queries, namespaceId: string, changes: Wanted[]): Promise<BlockList[]> {
  if (countOf(changes) > MAX_BLOCKS) throw invalid("changes", `must have at most ${MAX_BLOCKS} blocks`, 413);
  const named = changes.flatMap(({ source }) => source ?? []);
  const sources = await listsOf(tx, namespaceId, named);
  const none = new BlockList();
  const lists = changes.map(({ source, blocks = [] }, i) => {
    const list = source ? sources.get(source) : none;
    if (!list) throw invalid(`changes.${i}.source`, "is not a version that is kept", 409);
    if (blocks.some((piece) => typeof piece !== "string" && piece[0] + piece[1] > list.length))
      throw invalid(`changes.${i}.blocks`, "must not run past the end of the source");
    return patch(list, blocks);
  });

  const spelled = changes.flatMap(({ blocks = [] }) => blocks.filter((piece) => typeof piece === "string"));
  const doubtsSources = named.length > 0 && (await hasDamage(tx, namespaceId));
  const unsure = doubtsSources
    ? new BlockList(Buffer.concat(lists.map(({ packed }) => packed)))
    : patch(none, spelled);
  for (let from = 0; from < unsure.length; from += CHECKED_AT_ONCE) {
    const some = unsure.slice(from, from + CHECKED_AT_ONCE);
    const { rows } = await tx.execute<{ index: number }>(sql`
      select index
      from generate_series(0, ${some.length - 1}::int) as index,
           substring(${some.packed}::bytea from index * ${ENTRY_BYTES}::int + 1 for ${ENTRY_BYTES}::int) as entry
      where entry is distinct from (
        select hash || int4send(size) from ${blocks}
        where namespace_id = ${namespaceId} and hash = substring(entry for ${HASH_BYTES}::int) and not damaged)
      limit 1`);
    const missing = rows[0] && some.at(rows[0].index);
    if (missing)
      throw new Problem(
        422,
        `No block of ${missing.size} bytes has the hash ${missing.hash}: send it first.`,
      );
  }
  return lists;
}

async function write(
  tx: Queries,
  namespaceId: string,
  made: Version[],
  lists: BlockList[],
  replaced: Version[],
  growth: number,
): Promise<void> {
  // The lists travel as one value of bytes, and each row takes its part.
  const packed = Buffer.concat(lists.map((list) => list.packed));
  let end = 0;
  const rows = made.map(({ version, path, kind, size, hash, executable, modifiedAt }, i) => {
    const length = lists[i]?.packed.length ?? 0;
    end += length;
    return { version, path, kind, size, hash, executable, modifiedAt, start: end - length, length };
  });
  const { createdAt, userId, deviceId, version: position } = made.at(-1) ?? {};
  await tx.execute(sql`
    with replaced as (
      update ${versions} set replaced_at = ${createdAt}
      where namespace_id = ${namespaceId} and version = any(${sql.param(replaced.map(({ version }) => version))})),
    made as (
      insert into ${versions}
        (namespace_id, created_at, user_id, device_id, version, path, kind, size, hash, executable, modified_at, blocks)
      select ${namespaceId}, ${createdAt}, ${userId}, ${deviceId}, version, path, kind, size, hash, executable,
             "modifiedAt", substring(${packed}::bytea from start + 1 for length)
      from json_to_recordset(${JSON.stringify(rows)}) as given (
        version bigint, path text, kind text, size bigint, hash text, executable boolean, "modifiedAt" timestamptz,
        start int, length int))
    ${wasWritten(
      namespaceId,
      packed.length + ROW_BYTES * made.length,
      sql`position = ${position}, used_bytes = used_bytes + ${growth},`,
    )}`);
}
