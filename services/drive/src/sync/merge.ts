// The whole policy for one path, from three things: what both sides last agreed on, what is here, and what the
// server has. A side loses its content only if it has not changed it. Clocks have no say.
import type { Version } from "../api.ts";

export type Side = Pick<Version, "kind" | "hash" | "executable">;

export const NOTHING: Side = { kind: "deleted", hash: "", executable: false };

export const isSame = (a: Side, b: Side) => a.kind === b.kind && a.hash === b.hash;

/** Whose content the path is to have. With "both", ours is set aside as a conflict copy. */
export function merge(base: Side, ours: Side, theirs: Side): "ours" | "theirs" | "both" {
  if (isSame(theirs, ours) || isSame(theirs, base)) return "ours";
  if (isSame(ours, base)) return "theirs";
  // Both changed it. An edit beats a delete.
  if (theirs.kind === "deleted") return "ours";
  return ours.kind === "deleted" ? "theirs" : "both";
}

/** The bit merges by itself, so a chmod on one side and an edit on the other are no conflict. */
export const mergeExecutable = (base: Side, ours: Side, theirs: Side) =>
  ours.kind === "file" && ours.executable !== base.executable ? ours.executable : theirs.executable;

/** A delete asks first if it takes a hundred files, or three or more that are most of the folder. */
export const isMassDelete = (deleted: number, files: number) =>
  deleted >= 100 || (deleted >= 3 && 2 * deleted > files);
