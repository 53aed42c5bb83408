// Most links have been seen before. A set of them all answers every question and grows without end; a Bloom filter is
// small, but only its "no" can be believed.
import { atLeast, atMost, type Experiment, megabytesHeldBy } from "@casebook/platform/lab";
import { boundedMemory, type Memory, unseen } from "../src/crawler/seen.ts";
import { linksOf } from "./site.ts";

const OURS = "Bloom filter and recent URLs";
const TRUSTED = "Bloom filter, believed";

const urlOf = (page: number) =>
  ["https://made-up.example/articles/a-title-of-ordinary-length", page].join("/");
const pageOf = (url: string) => Number(url.slice(url.lastIndexOf("/") + 1));

export const seenUrls: Experiment = async ({ quick }) => {
  const pages = quick ? 5000 : 300_000;
  const recentCharacters = quick ? 50_000 : undefined;

  const arm = (make: () => Memory) => async () => {
    const isStored = new Uint8Array(pages).fill(1, 0, 1);
    const queue = new Uint32Array(pages);
    let [found, lookups] = [1, 0];
    async function lookUp(urls: string[]) {
      lookups += urls.length;
      return urls.filter((url) => isStored[pageOf(url)]);
    }
    const [, megabytes] = await megabytesHeldBy(async () => {
      const memory = make();
      for (let next = 0; next < found; next++) {
        for (const url of await unseen(linksOf(queue[next] ?? 0, pages).map(urlOf), memory, lookUp)) {
          if (!isStored[pageOf(url)]) queue[found++] = pageOf(url);
          isStored[pageOf(url)] = 1;
          memory.add(url);
        }
      }
      return memory;
    });
    return { lookups, "pages lost": pages - found, MB: Math.max(0, megabytes) };
  };

  return {
    method: `A breadth-first crawl of ${pages.toLocaleString("en-US")} pages, each with a menu of ten links, its children and seven links to anywhere. The filter is sized for exactly that many. A lookup is a URL that Postgres would be asked about.`,
    arms: {
      "no memory": arm(() => ({ add() {}, has: () => undefined })),
      set: arm(() => new Set()),
      [TRUSTED]: arm(() => {
        const { add, has } = boundedMemory(pages, 1);
        return { add, has: (url) => has(url) ?? true };
      }),
      "Bloom filter, checked": arm(() => boundedMemory(pages, 1)),
      [OURS]: arm(() => boundedMemory(pages, recentCharacters)),
    },
    claims: (median) => [
      atLeast("count", "Pages lost by believing the filter", median(TRUSTED, "pages lost"), 1),
      atMost("count", "Pages lost by checking it", median(OURS, "pages lost"), 0),
      atMost(
        "count",
        "Share of the lookups that remain",
        median(OURS, "lookups") / median("no memory", "lookups"),
        0.5,
      ),
      atMost("timing", "Share of the set's memory", median(OURS, "MB") / median("set", "MB"), 0.5),
    ],
  };
};
