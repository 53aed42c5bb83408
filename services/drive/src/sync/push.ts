// Sends what differs on disk from what was agreed: first what is new or edited, then what is gone. Each change names
// the version that it was made to, so the server refuses one that would overwrite what this folder has not seen.
import { BlockList, diff } from "@casebook/chunking";
import { show } from "@casebook/estimate";
import { MAX_BLOCKS } from "../api.ts";
import { ancestorsOf, byPath } from "../paths.ts";
import { Moved } from "./disk.ts";
import { isMassDelete } from "./merge.ts";
import { Outgoing, type Proposal } from "./outgoing.ts";
import { putOff, type Round } from "./round.ts";
import type { Found, Scan } from "./scan.ts";
import type { Entry } from "./state.ts";

const NO_CONTENT = { size: 0, hash: "", executable: false };
const NO_BLOCKS = new BlockList();

export async function push(round: Round, scan: Scan): Promise<void> {
  const { state, report } = round;
  const isUnsettled = (path: string) =>
    state.news.size > 0 && [path, ...ancestorsOf(path)].some((one) => state.news.has(one));

  const changed: Found[] = [];
  // A folder that became a file is deleted first, and the file is sent in the next round.
  const gone = new Map<string, Entry>();
  for (const found of scan.found.values()) {
    const agreed = state.base.get(found.path);
    const isAsAgreed =
      agreed?.kind === found.kind &&
      (found.kind === "folder" || (found.stamp === agreed.stamp && found.executable === agreed.executable));
    if (isAsAgreed || isUnsettled(found.path)) continue;
    if (agreed?.kind === "folder") gone.set(found.path, agreed);
    else changed.push(found);
  }
  for (const agreed of state.base.values()) {
    const { path, kind } = agreed;
    if (!scan.found.has(path) && !scan.hides(path, kind === "folder") && !isUnsettled(path))
      gone.set(path, agreed);
  }
  if (changed.length + gone.size === 0) return;
  if (round.namespace.role === "reader") return refuse(round, changed, gone);

  const outgoing = new Outgoing(round);
  try {
    const { renamed, isShortOfRoom } = await sendChanged(round, outgoing, changed.sort(byPath), gone);
    for (const path of renamed) gone.delete(path);
    const deleted = await sendDeletes(round, outgoing, gone, renamed);
    await outgoing.finish();
    if (deleted.some(({ path }) => isShortOfRoom || outgoing.metQuota || scan.found.has(path)))
      round.again = true;
    for (const { path } of gone.values())
      if (scan.found.has(path) && state.base.has(path))
        report.failed.set(path, "the server still has a folder here");
  } finally {
    await outgoing.settle();
  }
}

/** A reader's folder gets back what was deleted from it, and keeps its edits to itself. */
async function refuse(round: Round, changed: Found[], gone: Map<string, Entry>): Promise<void> {
  for (const agreed of gone.values()) round.state.refetch(agreed);
  round.again ||= gone.size > 0;
  for (const found of changed) {
    const { path, kind, executable } = found;
    const agreed = round.state.base.get(path);
    const content =
      agreed && kind === "file" && (await round.read(found).catch((error) => putOff(round, path, error)));
    if (content && content.hash === agreed.hash && executable === agreed.executable)
      round.state.agree(agreed, content.stamp);
    else round.report.skipped.set(path, "you may only read this namespace");
  }
}

const deletion = ({ path, version }: Entry, count = () => {}): Proposal => ({
  change: { kind: "deleted", path, base: version },
  known: NO_CONTENT,
  count,
});

/** Returns those of `gone` that were only renamed, and whether any file did not fit in the quota. */
async function sendChanged(round: Round, outgoing: Outgoing, changed: Found[], gone: Map<string, Entry>) {
  const { state, report, namespace } = round;
  const goneFiles = [...gone.values()].filter(({ kind }) => kind === "file");
  const bySize = new Map(goneFiles.map((entry) => [entry.size, entry]));
  const byHash = new Map(goneFiles.map(({ hash }): [string, Entry[]] => [hash, []]));
  for (const entry of goneFiles) byHash.get(entry.hash)?.push(entry);
  const total = changed.reduce((sum, { size }) => sum + size, 0);
  const renamed = new Set<string>();
  let room = namespace.quotaBytes - (namespace.usedBytes ?? 0);
  let [done, isShortOfRoom] = [0, false];

  function fits(path: string, growth: number): boolean {
    if (growth <= Math.max(0, room)) return true;
    const [needed, left] = [growth, Math.max(0, room)].map((bytes) => show(bytes, "bytes"));
    report.failed.set(path, `the quota is full: it needs ${needed} more, and ${left} is left`);
    isShortOfRoom = true;
    return false;
  }

  async function sendFile(found: Found, agreed: Entry | undefined): Promise<void> {
    const { path, size, executable } = found;
    const like = agreed ?? bySize.get(size);
    if (!fits(path, size - (agreed?.size ?? 0) - (bySize.has(size) ? size : 0))) return;
    // The server should have every block of that version, so those are not listed, nor at first asked about.
    const source = (like && state.listOf(like.hash)) ?? NO_BLOCKS;
    const placeOf = source.length > 0 && !round.doubtsBlocks ? source.index() : () => -1;
    const content = await round.read(found, (block) => {
      done += block.size;
      report.progress("Sending:", done, total);
      return placeOf(block.hash) < 0 ? outgoing.addBlock(block) : undefined;
    });
    if (!content) throw new Moved();
    const { list, hash, stamp } = content;
    if (hash === agreed?.hash && executable === agreed.executable) return state.agree(agreed, stamp);
    if (list.length > MAX_BLOCKS) return void report.failed.set(path, `it has over ${MAX_BLOCKS} blocks`);

    // A rename is a new path and a deletion, in one commit.
    const former = byHash.get(hash)?.pop();
    const growth = list.size - (agreed?.size ?? 0) - (former?.size ?? 0);
    if (!fits(path, growth)) return;
    room -= growth;
    if (former) renamed.add(former.path);
    state.keepList(list);
    const known = { size: list.size, hash, executable, stamp };
    const change = {
      kind: "file" as const,
      path,
      base: agreed?.version ?? 0,
      source: source.length > 0 ? like?.version : undefined,
      blocks: diff(source, list),
      executable,
      modifiedAt: asSendable(content.modifiedAt),
    };
    function count() {
      report.up.files++;
      report.up.bytes += known.size;
    }
    await outgoing.propose(
      { change, known, sourceBytes: source.size, count },
      ...(former ? [deletion(former)] : []),
    );
  }

  for (const found of changed) {
    const { path, kind } = found;
    const agreed = state.base.get(path);
    if (kind === "file") await sendFile(found, agreed).catch((error) => putOff(round, path, error));
    else
      await outgoing.propose({
        change: { kind, path, base: agreed?.version ?? 0 },
        known: NO_CONTENT,
        count() {},
      });
  }
  return { renamed, isShortOfRoom };
}

/** A disk may hold any time at all. */
const asSendable = (time: Date) =>
  time.getTime() >= 0 && time.getUTCFullYear() <= 9999 ? time.toISOString() : undefined;

/** Returns what it has sent. `renamed` are the paths whose deletion went with a new name. */
async function sendDeletes(round: Round, outgoing: Outgoing, gone: Map<string, Entry>, renamed: Set<string>) {
  const { state, report } = round;
  if (gone.size === 0) return [];
  const lost = [...gone.values()].flatMap(({ path, kind }) => (kind === "file" ? path : []));
  if (isMassDelete(lost.length, round.files)) {
    await outgoing.finish();
    const answer = await round.confirm("on the server", lost);
    if (answer === "keep") for (const agreed of gone.values()) state.refetch(agreed);
    round.again ||= answer === "keep";
    if (answer !== "delete") return [];
  }

  // A folder stays while the server has something in it that is not going, such as a file that is ignored here.
  const staying = [...state.base.values(), ...state.news.values()].filter(
    ({ path, kind }) => kind !== "deleted" && !gone.has(path) && !renamed.has(path),
  );
  const occupied = new Set(staying.flatMap(({ path }) => ancestorsOf(path)));
  const going = [...gone.values()].filter(({ path }) => !occupied.has(path)).sort(byPath);
  for (const entry of going.toReversed())
    await outgoing.propose(deletion(entry, () => (report.up.deleted += Number(entry.kind === "file"))));
  return going;
}
