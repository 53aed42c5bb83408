// An immutable trie in which every node holds its own top ten. A lookup costs the length of the prefix, however many
// phrases lie under it. The answer is exactly what sorting all of them would give.
import { Buffer } from "node:buffer";
import { Heap } from "@casebook/heap";
import { byCodePoint } from "@casebook/text";
import { growNodes, type Nodes, rankOf, TOP } from "./nodes.ts";
import { MAX_LENGTH, type Phrase, type Phrases, phraseAt } from "./phrases.ts";

export { TOP };

/** The higher score comes first, and of equal scores the earlier key. */
export const byRank = (a: Phrase, b: Phrase) => b.score - a.score || byCodePoint(a.key, b.key);

export type Filter = (phrase: Phrase) => boolean;

/** The prefix in hand, as UTF-8. Anything too long for it is longer than any key. */
const typed = Buffer.alloc(3 * MAX_LENGTH + 4);

export class Trie {
  readonly phrases: Phrases;
  readonly nodes: Nodes;

  constructor(phrases: Phrases, nodes = growNodes(phrases)) {
    this.phrases = phrases;
    this.nodes = nodes;
  }

  get size(): number {
    return this.phrases.scores.length;
  }

  /** The best ten phrases whose keys start with `prefix`, among those that are allowed. */
  top(prefix: string, isAllowed?: Filter): Phrase[] {
    const { tops, topStarts, children } = this.nodes;
    const length = typed.write(prefix);
    const node = this.#descend(length);
    const found: Phrase[] = [];
    if (node === undefined) return found;

    let hidden = 0;
    for (let at = topStarts[node] ?? 0, end = topStarts[node + 1] ?? 0; at < end; at++) {
      if (!this.#startsWithTyped(tops[at] ?? 0, length)) continue;
      const phrase = phraseAt(this.phrases, tops[at] ?? 0);
      if (!isAllowed || isAllowed(phrase)) found.push(phrase);
      else hidden++;
    }
    const hasMore = children[node] !== children[node + 1];
    return hidden > 0 && hasMore ? this.#bestFirst(node, isAllowed) : found;
  }

  /**
   * The node for the prefix, or the leaf that it would be in. Only the bytes at forks are looked at on the way, so its
   * phrases may turn out not to match.
   */
  nodeFor(prefix: string): number | undefined {
    return this.#descend(typed.write(prefix));
  }

  #descend(length: number): number | undefined {
    const { children, depths, labels } = this.nodes;
    for (let node = 0; ; ) {
      let child = children[node] ?? 0;
      const end = children[node + 1] ?? 0;
      const depth = depths[node] ?? 0;
      if (child === end || depth >= length) return node;
      const label = (typed[depth] ?? 0) + 1;
      while (child < end && labels[child] !== label) child++;
      if (child === end) return undefined;
      node = child;
    }
  }

  #startsWithTyped(phrase: number, length: number): boolean {
    const { bytes, starts, keyLengths } = this.phrases;
    if ((keyLengths[phrase] ?? 0) < length) return false;
    const start = starts[phrase] ?? 0;
    for (let i = length - 1; i >= 0; i--) if (bytes[start + i] !== typed[i]) return false;
    return true;
  }

  /**
   * For when the cached ten run short. A heap holds subtrees by the best phrase that each has left, and only the one
   * on top is ever opened, so the cost follows the number of hidden phrases and not the size of the subtree.
   */
  #bestFirst(root: number, isAllowed?: Filter): Phrase[] {
    const { tops, topStarts, children } = this.nodes;
    const rank = rankOf(this.phrases.scores);
    const open = new Heap<{ node: number; at: number }>((a, b) => rank(tops[a.at] ?? 0, tops[b.at] ?? 0));
    open.push({ node: root, at: topStarts[root] ?? 0 });

    const found: Phrase[] = [];
    for (let best = open.pop(); best && found.length < TOP; best = open.pop()) {
      const { node, at } = best;
      const [first = 0, end = 0] = [children[node], children[node + 1]];
      for (let child = first; child < end; child++) open.push({ node: child, at: topStarts[child] ?? 0 });
      if (first < end) continue;
      const phrase = phraseAt(this.phrases, tops[at] ?? 0);
      if (!isAllowed || isAllowed(phrase)) found.push(phrase);
      if (at + 1 < (topStarts[node + 1] ?? 0)) open.push({ node, at: at + 1 });
    }
    return found;
  }
}
