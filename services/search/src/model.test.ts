// The central promise: whatever happens to a site between crawls, and however its pages have come to lie in segments,
// a search finds exactly the pages that it has now, each content once.
import fc from "fast-check";
import { expect, test } from "vitest";
import { links, reply, searches, site } from "./testing.ts";

const box = await searches();
const instances = [await box.instance(), await box.instance()];
await box.holdBuilds();

const PATHS = ["/0", "/1", "/2", "/3", "/4", "/5"];
const WORDS = ["red", "green", "blue"];
/** Few different contents, so that pages often share one, and swap them. */
const content = fc.record({
  words: fc.subarray(WORDS),
  to: fc.constantFrom([], ["/1", "/2"], ["/3", "/4", "/5"]),
});
const edits = fc.dictionary(fc.constantFrom(...PATHS), fc.option(content, { freq: 4 }), {
  maxKeys: 4,
  size: "max",
});

test("after each crawl, both instances find what a plain model of the site does", async () => {
  let run = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(edits, { minLength: 6, maxLength: 6 }), async (rounds) => {
      const web = await site({});
      const htmlOf = ({ words, to }) => `run${run} ${words.join(" ")} ${links(...to)}`;
      const now = Object.fromEntries(PATHS.map((path) => [path, { words: ["red"], to: ["/1", "/2"] }]));
      let known = [];
      run++;
      for (const [round, changes] of rounds.entries()) {
        Object.assign(now, changes);
        for (const path of PATHS) web.answers[path] = now[path] ? htmlOf(now[path]) : reply(404);
        const reached = new Set(["/0", ...known]);
        for (const path of reached) for (const to of now[path]?.to ?? []) reached.add(to);
        known = [...reached].filter((path) => now[path]);

        await instances[round % 2].crawl(web.origin, { urls: [`${web.origin}/0`] });
        for (const [i, word] of WORDS.entries()) {
          const found = await instances[i % 2].paths(web.origin, word);
          const expected = known.map((path) => now[path]).filter(({ words }) => words.includes(word));
          expect(found.map((path) => htmlOf(now[path])).sort()).toEqual(
            [...new Set(expected.map(htmlOf))].sort(),
          );
        }
      }
    }),
    { seed: 1, numRuns: 6, endOnFailure: true },
  );
});
