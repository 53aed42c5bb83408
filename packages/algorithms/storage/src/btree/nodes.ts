// The nodes of the B+Tree, one to a page. Each is a sorted list of keys, and for each a slot: the page of a child, a
// value, or the pages of a value too large for a leaf. The first character of a slot says which.
import { blockOfBytes, blockOfChanges, bytesOf, changesIn } from "../blocks.ts";
import type { Entry } from "../engine.ts";
import { BODY_BYTES, NO_PAGE, type Pages } from "./pages.ts";

const [CHILD, INLINE, CHAIN] = [">", "=", "+"];
/** With the longest key, this leaves room for two entries in a page. */
const MAX_INLINE_BYTES = 1000;
const LINK_BYTES = 4;

export const isBranch = (node: Entry[]) => node[0]?.[1][0] === CHILD;
export const pageIn = (slot = "") => Number(slot.slice(1));

export class Nodes {
  readonly #pages: Pages;
  /** Branches are about one page in a hundred, and all stay in memory. */
  readonly #branches = new Map<number, Entry[]>();

  constructor(pages: Pages) {
    this.#pages = pages;
  }

  read(page: number): Entry[] {
    if (page === NO_PAGE) return [];
    const known = this.#branches.get(page);
    if (known) return known;
    const node = changesIn(this.#pages.read(page)).map(([key, slot]): Entry => [key, slot ?? ""]);
    if (isBranch(node)) this.#branches.set(page, node);
    return node;
  }

  /** Writes as few nodes as hold the entries, about equally full. Returns their parent's entries. */
  write(entries: Entry[]): Entry[] {
    const total = entries.reduce((sum, entry) => sum + bytesOf(entry), 0);
    const share = total / Math.ceil(total / BODY_BYTES);
    const nodes: Entry[][] = [];
    let bytes = Number.POSITIVE_INFINITY;
    for (const entry of entries) {
      if (bytes >= share || bytes + bytesOf(entry) > BODY_BYTES) {
        nodes.push([]);
        bytes = 0;
      }
      nodes.at(-1)?.push(entry);
      bytes += bytesOf(entry);
    }
    return nodes.map((node) => {
      const page = this.#pages.add((position) => blockOfChanges(node, position));
      this.#branches.delete(page);
      return [node[0]?.[0] ?? "", CHILD + page];
    });
  }

  /** A large value goes into a chain of pages, each of which begins with the number of the next. */
  slotFor(value: string): string {
    if (Buffer.byteLength(value) <= MAX_INLINE_BYTES) return INLINE + value;
    const [bytes, step] = [Buffer.from(value), BODY_BYTES - LINK_BYTES];
    let next = NO_PAGE;
    for (let at = Math.floor(bytes.length / step) * step; at >= 0; at -= step) {
      const body = Buffer.concat([Buffer.alloc(LINK_BYTES), bytes.subarray(at, at + step)]);
      body.writeUInt32LE(next);
      next = this.#pages.add((position) => blockOfBytes(body, position));
    }
    return CHAIN + next;
  }

  valueIn(slot: string): string {
    if (slot[0] === INLINE) return slot.slice(1);
    return Buffer.concat(Array.from(this.chainOf(slot), ({ piece }) => Buffer.from(piece))).toString();
  }

  *chainOf(slot: string | undefined): Generator<{ page: number; piece: Buffer }> {
    for (let page = slot?.[0] === CHAIN ? pageIn(slot) : NO_PAGE; page !== NO_PAGE; ) {
      const body = this.#pages.read(page);
      const next = body.readUInt32LE();
      yield { page, piece: body.subarray(LINK_BYTES) };
      page = next;
    }
  }
}
