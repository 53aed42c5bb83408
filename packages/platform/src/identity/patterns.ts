// Finds the rules that name a request. Exact, prefix and wildcard patterns share one trie of segments, which is
// walked along every matching branch at once. Nothing backtracks, so a match costs at most segments × nodes.
import { Problem } from "../api/index.ts";
import { segmentsOf } from "./paths.ts";

const MAX_SEGMENTS = 100;

interface Pattern {
  path: string;
  methods?: readonly string[];
}

class Node<Rule> {
  readonly named = new Map<string, Node<Rule>>();
  readonly rules: Rule[] = [];
  /** Where `*` and `**` lead. */
  one: Node<Rule> | undefined;
  many: Node<Rule> | undefined;
  /** A node reached by `**` may take any further segment and stay where it is. */
  loops = false;

  grow(segment: string): Node<Rule> {
    const known = segment === "*" ? this.one : segment === "**" ? this.many : this.named.get(segment);
    if (known) return known;
    const child = new Node<Rule>();
    child.loops = segment === "**";
    if (segment === "*") this.one = child;
    else if (child.loops) this.many = child;
    else this.named.set(segment, child);
    return child;
  }
}

/** `**` may also match nothing, so to be at a node is to be past the `**` that follow it too. */
function enter<Rule>(reached: Set<Node<Rule>>, from: Node<Rule> | undefined): Set<Node<Rule>> {
  for (let node = from; node && !reached.has(node); node = node.many) reached.add(node);
  return reached;
}

export class Patterns<Rule extends Pattern> {
  readonly #root = new Node<Rule>();

  constructor(rules: readonly Rule[]) {
    for (const rule of rules)
      segmentsOf(rule.path)
        .reduce((node, segment) => node.grow(segment), this.#root)
        .rules.push(rule);
  }

  /** `url` is in normal form. */
  matching(method = "GET", url = "/"): Rule[] {
    const segments = segmentsOf(url);
    if (segments.length > MAX_SEGMENTS) throw new Problem(414, `The path has over ${MAX_SEGMENTS} segments.`);
    let reached = enter(new Set<Node<Rule>>(), this.#root);
    for (const segment of segments) {
      const next = new Set<Node<Rule>>();
      for (const node of reached) {
        if (node.loops) enter(next, node);
        enter(next, node.one);
        enter(next, node.named.get(segment));
      }
      reached = next;
    }

    const asked = method === "HEAD" ? "GET" : method;
    const found: Rule[] = [];
    for (const node of reached)
      for (const rule of node.rules) if (rule.methods?.includes(asked) ?? true) found.push(rule);
    return found;
  }
}
