// What both engines are: a sorted map of text, on a disk. A write is whole or absent after any crash, and can be read
// only once it is durable. Keys are in the order of JavaScript's `<`.

export type Entry = [key: string, value: string];
/** A null value deletes the key. */
export type Change = [key: string, value: string | null];

export interface Page {
  entries: Entry[];
  /** Where to go on from, unless the range has ended. A page may be short, or even empty, before that. */
  next?: string;
}

export interface Engine {
  get(key: string): string | undefined;
  /** The first keys from `from` up to but not including `to`: at most `limit`, and about a megabyte. */
  scan(from: string, to: string, limit?: number): Page;
  /** Writes take effect in the order of the calls. Once the disk has failed one, all later ones fail. */
  write(changes: Change[]): Promise<void>;
  close(): Promise<void>;
}

export const MAX_KEY_BYTES = 1024;
const PAGE_ENTRIES = 1000;
const PAGE_CHARACTERS = 2 ** 20;

export const byKey = ([a]: Change, [b]: Change) => (a < b ? -1 : a > b ? 1 : 0);

/** Deleted keys count towards the limit, so that the work is bounded however many there are. */
export function pageOf(sorted: Iterable<Change>, to: string, limit = PAGE_ENTRIES): Page {
  const entries: Entry[] = [];
  let [seen, characters] = [0, 0];
  for (const [key, value] of sorted) {
    if (key >= to) break;
    if (seen++ === limit || characters >= PAGE_CHARACTERS) return { entries, next: key };
    if (value === null) continue;
    entries.push([key, value]);
    characters += value.length;
  }
  return { entries };
}

/** Every page of a range. Each is read when it is asked for, so the caller may wait in between. */
export function* pagesOf(source: Pick<Engine, "scan">, from: string, to: string): Generator<Entry[]> {
  for (let next: string | undefined = from; next !== undefined; ) {
    const page = source.scan(next, to);
    yield page.entries;
    next = page.next;
  }
}

/** Just past every key that starts with `prefix`, whose last character must be ASCII. */
export const endOf = (prefix: string) =>
  prefix.slice(0, -1) + String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1);

/** How many of the sorted `keys` are at or before `key`. */
export function countUpTo(keys: string[], key: string): number {
  let low = 0;
  for (let high = keys.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if ((keys[middle] ?? "") <= key) low = middle + 1;
    else high = middle;
  }
  return low;
}
