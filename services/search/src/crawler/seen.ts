// Which of a page's links are new to a crawl. Only the frontier knows, and memory just spares it questions: the filter's
// "no" needs no lookup, nor does a URL that was met lately. Its "maybe" is always looked up, so it can lose no page.
import { BloomFilter } from "@casebook/sketches";
import { LRUCache } from "lru-cache";

const FALSE_POSITIVE_RATE = 0.01;
const RECENT_CHARACTERS = 2 ** 21;

export interface Memory {
  add(url: string): void;
  /** Whether the URL has been added, or undefined if it cannot tell. */
  has(url: string): boolean | undefined;
}

export function boundedMemory(capacity: number, recentCharacters = RECENT_CHARACTERS): Memory {
  const filter = new BloomFilter(capacity, FALSE_POSITIVE_RATE);
  const recent = new LRUCache<string, true>({
    maxSize: recentCharacters,
    sizeCalculation: (_, url) => url.length,
  });
  return {
    add(url) {
      filter.add(url);
      recent.set(url, true);
    },
    has: (url) => recent.get(url) ?? (filter.mightContain(url) && undefined),
  };
}

/**
 * The URLs that are worth offering to the frontier, which still refuses any that another instance has added. Add them
 * to the memory once that has committed. `lookUp` returns those of its URLs that the frontier has.
 */
export async function unseen(
  urls: Iterable<string>,
  memory: Memory,
  lookUp: (urls: string[]) => Promise<string[]>,
): Promise<Set<string>> {
  const fresh = new Set<string>();
  const doubtful: string[] = [];
  for (const url of urls) {
    const isSeen = fresh.has(url) || memory.has(url);
    if (isSeen === undefined) doubtful.push(url);
    if (!isSeen) fresh.add(url);
  }
  for (const url of doubtful.length > 0 ? await lookUp(doubtful) : []) {
    fresh.delete(url);
    memory.add(url);
  }
  return fresh;
}
