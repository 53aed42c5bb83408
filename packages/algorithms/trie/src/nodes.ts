// Grows the nodes of a trie over sorted phrases. A run of bytes with no fork in it is one node, and a node with ten
// phrases or fewer is not split at all: its top ten is everything under it.
import type { Phrases } from "./phrases.ts";

export const TOP = 10;

/** Nodes are numbered level by level from the root, which is 0, so a node's children are neighbours. */
export interface Nodes {
  /** The children of node n are the nodes from `children[n]` up to `children[n + 1]`. */
  children: Uint32Array;
  /** Its best phrases, best first, are those in `tops` from `topStarts[n]` up to `topStarts[n + 1]`. */
  topStarts: Uint32Array;
  tops: Uint32Array;
  /** How many bytes its keys share. The next byte chooses the child. */
  depths: Uint16Array;
  /** The byte that leads to it from its parent, plus one, or 0 for a key that ends there. UTF-8 has no byte 255. */
  labels: Uint8Array;
}

/** The higher score comes first, and of equal scores the earlier key. */
export const rankOf = (scores: Float64Array) => (a: number, b: number) =>
  (scores[b] ?? 0) - (scores[a] ?? 0) || a - b;

export function growNodes({ scores, starts, keyLengths, bytes }: Phrases): Nodes {
  const labelOf = (phrase: number, depth: number) =>
    depth < (keyLengths[phrase] ?? 0) ? (bytes[(starts[phrase] ?? 0) + depth] ?? 0) + 1 : 0;

  /** The first phrase after `from` with another label. Labels are in order, so it is found by halving. */
  function endOfRun(from: number, to: number, depth: number): number {
    const label = labelOf(from, depth);
    let low = from + 1;
    for (let high = to; low < high; ) {
      const middle = (low + high) >>> 1;
      if (labelOf(middle, depth) === label) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  // Down from the root: each node is a range of phrases, which is split where its keys first differ.
  const [froms, tos, depths, labels] = [[0], [scores.length], [0], [0]];
  const [children, topStarts] = [[1], [0]];
  for (let node = 0; node < froms.length; node++) {
    const from = froms[node] ?? 0;
    const to = tos[node] ?? 0;
    if (to - from > TOP) {
      let depth = depths[node] ?? 0;
      while (labelOf(from, depth) === labelOf(to - 1, depth)) depth++;
      depths[node] = depth;
      for (let first = from; first < to; first = tos.at(-1) ?? to) {
        froms.push(first);
        tos.push(endOfRun(first, to, depth));
        depths.push(depth + 1);
        labels.push(labelOf(first, depth));
      }
    }
    children.push(froms.length);
    topStarts.push((topStarts[node] ?? 0) + Math.min(TOP, to - from));
  }

  // Up from the leaves: a node's best ten are among its children's best tens.
  const tops = new Uint32Array(topStarts.at(-1) ?? 0);
  const rank = rankOf(scores);
  for (let node = froms.length - 1; node >= 0; node--) {
    const firstChild = children[node] ?? 0;
    const lastChild = children[node + 1] ?? 0;
    const isLeaf = firstChild === lastChild;
    const from = (isLeaf ? froms[node] : topStarts[firstChild]) ?? 0;
    const to = (isLeaf ? tos[node] : topStarts[lastChild]) ?? 0;
    const start = topStarts[node] ?? 0;
    for (let offered = 0; from + offered < to; offered++) {
      const phrase = isLeaf ? from + offered : (tops[from + offered] ?? 0);
      // An insertion sort that lets the eleventh fall off the end.
      let place = Math.min(offered, TOP);
      for (; place > 0 && rank(phrase, tops[start + place - 1] ?? 0) < 0; place--) {
        if (place < TOP) tops[start + place] = tops[start + place - 1] ?? 0;
      }
      if (place < TOP) tops[start + place] = phrase;
    }
  }

  return {
    children: new Uint32Array(children),
    topStarts: new Uint32Array(topStarts),
    tops,
    depths: new Uint16Array(depths),
    labels: new Uint8Array(labels),
  };
}
