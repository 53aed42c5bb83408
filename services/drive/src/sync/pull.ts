// Brings the server's news to the disk: decide each path, remove what goes, then make what comes. A path that cannot
// be dealt with stays news, so it is tried again and nothing is sent over it meanwhile.
import { ancestorsOf, byPath } from "../paths.ts";
import { Moved } from "./disk.ts";
import { download, type Leftover, type Wanted } from "./drafts.ts";
import { isMassDelete, merge, mergeExecutable, NOTHING, type Side } from "./merge.ts";
import { putOff, type Round } from "./round.ts";
import type { Found, Scan } from "./scan.ts";
import type { Entry } from "./state.ts";

interface Step extends Wanted {
  path: string;
  ours: Side;
  outcome: ReturnType<typeof merge>;
}

export async function pull(round: Round, scan: Scan): Promise<void> {
  const { state, disk } = round;
  // Folders above a path that was put off, which cannot go while it is in them.
  const held = new Set<string>();
  const hold = (path: string) => {
    for (const folder of ancestorsOf(path)) held.add(folder);
  };
  async function each<Item extends { path: string }>(items: Item[], act: (item: Item) => unknown) {
    for (const item of items) {
      try {
        await act(item);
      } catch (error) {
        putOff(round, item.path, error);
        hold(item.path);
      }
    }
  }

  const steps: Step[] = [];
  await each([...state.news.values()].sort(byPath), async (theirs) => {
    const kind = theirs.kind === "deleted" ? state.base.get(theirs.path)?.kind : theirs.kind;
    if (scan.hides(theirs.path, kind === "folder")) return;
    const step = await decide(round, theirs, scan.found.get(theirs.path));
    if (step.outcome === "ours") keepOurs(round, step);
    else steps.push(step);
  });

  const doomed = steps.filter(({ theirs, old }) => theirs.kind === "deleted" && old?.kind === "file");
  const answer = await askAbout(round, doomed);
  const leftovers: Leftover[] = [];
  const coming: Step[] = [];
  await each(steps.toReversed(), (step) => {
    const { path, theirs, ours, old } = step;
    if (theirs.kind === "deleted" && answer !== "delete")
      return answer === "keep" ? state.agree(theirs) : hold(path);
    if (old?.kind === "folder" && held.has(path)) return;

    if (step.outcome === "both") disk.setAside(path);
    else if (old?.kind === "folder") {
      // What is still in it was made or edited here, and keeps it.
      if (!disk.removeFolder(path) && theirs.kind === "file") disk.setAside(path);
    } else if (old && theirs.kind !== "file") {
      leftovers.push({ file: disk.trash(old), hash: ours.hash, stamp: old.stamp });
      round.report.down.deleted++;
    }
    const isReplaced = step.outcome === "theirs" && old?.kind === "file" && theirs.kind === "file";
    if (!isReplaced) scan.found.delete(path);
    if (theirs.kind === "deleted") return state.agree(theirs);
    // It was sync that emptied the path. Should nothing arrive, that must not pass for a deletion made here.
    if (old && !isReplaced) state.refetch(theirs);
    coming.push({ ...step, old: isReplaced ? old : undefined });
  });

  const wanted: Wanted[] = [];
  await each(coming.toReversed(), (step) => {
    const isFolder = step.theirs.kind === "folder";
    if (!makeFolders(round, scan, [...ancestorsOf(step.path), ...(isFolder ? [step.path] : [])])) return;
    if (isFolder) return state.agree(step.theirs);
    if (!step.old) disk.checkFree(step.path);
    wanted.push(step);
  });
  await download(round, wanted, leftovers);
}

async function decide({ state, read }: Round, theirs: Entry, old: Found | undefined): Promise<Step> {
  const { path } = theirs;
  const agreed = state.base.get(path);
  let ours: Side = old ? { ...old, hash: "" } : NOTHING;
  if (old?.kind === "file" && old.stamp === agreed?.stamp) ours = { ...old, hash: agreed.hash };
  else if (old?.kind === "file") {
    const content = await read(old);
    if (content?.stamp !== old.stamp) throw new Moved();
    state.keepList(content.list);
    ours = { ...old, hash: content.hash };
  }
  const base = agreed ?? NOTHING;
  const outcome = merge(base, ours, theirs);
  const executable = outcome === "both" ? theirs.executable : mergeExecutable(base, ours, theirs);
  return { path, theirs, ours, old, outcome, executable, oldHash: ours.hash };
}

function keepOurs({ state, disk }: Round, { theirs, ours, old, executable }: Step): void {
  const isFlipped = old?.kind === "file" && theirs.kind === "file" && old.executable !== executable;
  const stamp = isFlipped ? disk.setExecutable(old, executable) : old?.stamp;
  state.agree(theirs, ours.hash === theirs.hash ? stamp : undefined);
}

/** A file whose content goes on under another name was renamed, and is no loss. */
async function askAbout({ state, confirm, files }: Round, doomed: Step[]) {
  if (doomed.length === 0) return "delete";
  const staying = [...state.base.values()].filter(({ path }) => !state.news.has(path));
  const kept = new Set([...staying, ...state.news.values()].map(({ hash }) => hash));
  const lost = doomed.flatMap(({ path, ours }) => (kept.has(ours.hash) ? [] : path));
  return isMassDelete(lost.length, files) ? confirm("here", lost) : "delete";
}

/** What the server has in a folder beats the folder's deletion here. Returns false if one is already given up on. */
function makeFolders({ disk, report }: Round, { found }: Scan, paths: string[]): boolean {
  for (const path of paths) {
    if (report.skipped.has(path) || report.failed.has(path)) return false;
    if (found.get(path)?.kind === "folder") continue;
    if (found.has(path)) disk.setAside(path);
    disk.makeFolder(path);
    found.set(path, { path, kind: "folder", size: 0, executable: false, stamp: "" });
  }
  return true;
}
