// One list of blocks in terms of another, so that a small edit to a large file is also small to describe.
// `patch(source, diff(source, list))` is always `list`.
import { Buffer } from "node:buffer";
import { BlockList, ENTRY_BYTES } from "./list.ts";

/** A run of the source's blocks, or a packed list of other blocks, in base64. */
export type Piece = [from: number, count: number] | string;

export function diff(source: BlockList, list: BlockList): Piece[] {
  if (source.length === 0) return list.length > 0 ? [list.packed.toString("base64")] : [];
  const placeOf = source.index();
  const agree = (from: number, at: number) =>
    from < source.length &&
    at < list.length &&
    source.packed.compare(
      list.packed,
      at * ENTRY_BYTES,
      (at + 1) * ENTRY_BYTES,
      from * ENTRY_BYTES,
      (from + 1) * ENTRY_BYTES,
    ) === 0;

  const pieces: Piece[] = [];
  let described = 0;
  function spellOut(to: number) {
    if (to > described) pieces.push(list.slice(described, to).packed.toString("base64"));
  }
  for (let at = 0; at < list.length; ) {
    const from = placeOf(list.at(at).hash);
    let count = 0;
    while (from >= 0 && agree(from + count, at + count)) count++;
    if (count > 0) {
      spellOut(at);
      pieces.push([from, count]);
      described = at + count;
    }
    at += count || 1;
  }
  spellOut(list.length);
  return pieces;
}

/** Throws a RangeError if a run is not in the source. */
export function patch(source: BlockList, pieces: Piece[]): BlockList {
  const parts = pieces.map((piece) => {
    if (typeof piece === "string") return new BlockList(Buffer.from(piece, "base64"));
    const [from, count] = piece;
    if (from + count > source.length) throw new RangeError(`The source has only ${source.length} blocks`);
    return source.slice(from, from + count);
  });
  return new BlockList(Buffer.concat(parts.map((part) => part.packed)));
}
