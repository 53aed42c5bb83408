// Builds files as drafts, some at a time, from blocks that are already here and those that are not. Every block is
// checked against its hash wherever it came from, and a draft takes its place only when it is whole and on disk.
import { closeSync, fsync, futimesSync, lstatSync, openSync, rmSync, writeSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { BlockList, patch } from "@casebook/chunking";
import { api } from "../api.ts";
import { hashOfList, readFrames } from "../content.ts";
import { Donors } from "./donors.ts";
import { isRefusal } from "./remote.ts";
import { putOff, type Round } from "./round.ts";
import { type Found, isSameFile } from "./scan.ts";
import type { Entry } from "./state.ts";

const FILES_AT_ONCE = 200;
const GROUP_BYTES = 2 ** 28;
const BLOCKS_AT_ONCE = 500;

export interface Wanted {
  theirs: Entry;
  executable: boolean;
  /** The file that it replaces. */
  old: Found | undefined;
  oldHash: string;
}

/** A file that this round has moved to the trash. */
export interface Leftover {
  file: string;
  hash: string;
  stamp: string;
}

interface Draft extends Wanted {
  list: BlockList;
  file: string;
  descriptor: number;
  written: number;
  error?: unknown;
}

export async function download(round: Round, wanted: Wanted[], leftovers: Leftover[]): Promise<void> {
  if (wanted.length === 0) return;
  const { root, state, report } = round;
  const spare = new Map(leftovers.map((leftover) => [leftover.hash, leftover]));
  // A rename arrives as a delete and a new file with the same content, and is done as a rename.
  const rest = wanted.filter((one) => {
    const twin = spare.get(one.theirs.hash);
    if (!twin || !isSameFile(lstatSync(twin.file), twin.stamp)) return true;
    spare.delete(twin.hash);
    if (place(round, one, twin.file)) report.down.deleted--;
    return false;
  });

  const twins = new Map([...state.base.values()].map(({ hash, path }) => [hash, path]));
  const trashed = new Donors();
  for (const { file, hash } of rest.length > 0 ? spare.values() : []) trashed.add(file, state.listOf(hash));
  const total = rest.reduce((sum, { theirs }) => sum + theirs.size, 0);
  let done = 0;

  for await (const lists of listsByGroup(round, groupsOf(round, rest))) {
    const drafts: Draft[] = [];
    try {
      const donors = new Donors(trashed);
      for (const [one, list] of lists) {
        const file = round.disk.newDraft();
        drafts.push({ ...one, list, file, descriptor: openSync(file, "wx"), written: 0 });
        const twin = twins.get(one.theirs.hash);
        if (twin) donors.add(join(root, twin), list);
        if (one.old) donors.add(join(root, one.old.path), state.listOf(one.oldHash));
      }
      await fill(round, drafts, donors, (bytes) => {
        done += bytes;
        report.progress("Fetching:", done, total);
      });
      await Promise.all(drafts.map((draft) => finish(round, draft)));
    } finally {
      for (const { descriptor } of drafts) closeSync(descriptor);
    }
    round.checkpoint();
  }
}

/** With blocks of the usual size, this bounds the lists of blocks, both the new ones and their sources. */
function* groupsOf({ state }: Round, wanted: Wanted[]): Generator<Wanted[]> {
  let [start, bytes] = [0, 0];
  for (const [i, { theirs }] of wanted.entries()) {
    const size = theirs.size + (state.base.get(theirs.path)?.size ?? 0);
    if (i > start && (i - start === FILES_AT_ONCE || bytes + size > GROUP_BYTES)) {
      yield wanted.slice(start, i);
      [start, bytes] = [i, 0];
    }
    bytes += size;
  }
  if (start < wanted.length) yield wanted.slice(start);
}

/** A writer may make files of tiny blocks, so a group can have more than the server lists at once. One file cannot. */
async function* listsByGroup(
  round: Round,
  groups: Iterable<Wanted[]>,
): AsyncIterable<Map<Wanted, BlockList>> {
  for (const group of groups) {
    const lists = await listsOf(round, group).catch((error) => {
      if (!isRefusal(error, 413) || group.length === 1) throw error;
    });
    const half = Math.ceil(group.length / 2);
    if (lists) yield lists;
    else yield* listsByGroup(round, [group.slice(0, half), group.slice(half)]);
  }
}

/** Each list comes in terms of the last one that was agreed on, and must match its version's hash. */
async function listsOf(round: Round, group: Wanted[]): Promise<Map<Wanted, BlockList>> {
  const sources = group.map(({ theirs }) => {
    const agreed = round.state.base.get(theirs.path);
    const list = agreed && round.state.listOf(agreed.hash);
    return { version: theirs.version, source: list && agreed.version, list: list ?? new BlockList() };
  });
  const body = { versions: sources.map(({ version, source }) => ({ version, source })) };
  const { lists } = await round.remote.call(api.readLists, { params: round.namespace, body });
  const found = new Map<Wanted, BlockList>();
  for (const [i, one] of group.entries()) {
    const [pieces, source] = [lists[i], sources[i]];
    const list = pieces && source && patch(source.list, pieces);
    if (list && hashOfList(list) === one.theirs.hash) found.set(one, list);
    else {
      round.report.failed.set(one.theirs.path, "the server no longer has this version");
      round.again = true;
    }
  }
  return found;
}

async function fill(
  { remote, namespace, report }: Round,
  drafts: Draft[],
  donors: Donors,
  count: (bytes: number) => void,
) {
  type Needs = Map<string, { draft: Draft; offset: number }[]>;

  function deliver(needs: Needs, hash: string, bytes: Uint8Array): void {
    for (const { draft, offset } of needs.get(hash) ?? []) {
      try {
        for (let at = 0; at < bytes.length && !draft.error; )
          at += writeSync(draft.descriptor, bytes, at, bytes.length - at, offset + at);
        draft.written++;
      } catch (error) {
        draft.error = error;
      }
      count(bytes.length);
    }
    needs.delete(hash);
  }

  async function meet(needs: Needs): Promise<void> {
    for (const { hash, bytes } of donors.read([...needs.keys()])) deliver(needs, hash, bytes);
    if (needs.size === 0) return;
    const input = { params: namespace, body: { hashes: [...needs.keys()] } };
    await remote.exchange(api.readBlocks, input, async (response) => {
      for await (const { hash, size, bytes } of readFrames(response)) {
        report.down.moved += size;
        deliver(needs, hash, bytes);
      }
    });
  }

  let needs: Needs = new Map();
  let blocks = 0;
  for (const draft of drafts) {
    let offset = 0;
    for (const { hash, size } of draft.list) {
      if (draft.error) break;
      const places = needs.get(hash) ?? [];
      places.push({ draft, offset });
      needs.set(hash, places);
      offset += size;
      if (++blocks % BLOCKS_AT_ONCE > 0) continue;
      await meet(needs);
      needs = new Map();
    }
  }
  await meet(needs);
}

async function finish(round: Round, draft: Draft): Promise<void> {
  const { theirs, descriptor } = draft;
  let isPlaced = false;
  try {
    if (draft.error) throw draft.error;
    if (draft.written < draft.list.length)
      return void round.report.failed.set(theirs.path, "the server cannot read one of its blocks");
    // It keeps the time that it was saved at, which is past, so any write to it will show.
    const modifiedAt = new Date(theirs.modifiedAt ?? theirs.createdAt);
    futimesSync(descriptor, new Date(), modifiedAt);
    await promisify(fsync)(descriptor);
    round.state.keepList(draft.list);
    isPlaced = place(round, draft, draft.file);
  } catch (error) {
    putOff(round, theirs.path, error);
  } finally {
    if (!isPlaced) rmSync(draft.file, { force: true });
  }
}

function place(round: Round, { theirs, executable, old }: Wanted, file: string): boolean {
  try {
    round.state.agree(theirs, round.disk.place(file, theirs.path, executable, old));
  } catch (error) {
    return putOff(round, theirs.path, error) ?? false;
  }
  round.report.down.files++;
  round.report.down.bytes += theirs.size;
  return true;
}
