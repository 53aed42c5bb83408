import { expect, test } from "vitest";
import { chooseMerge } from "./merges.ts";

const segment = (megabytes, more = {}) => ({
  bytes: megabytes * 1e6,
  documents: 100,
  dropped: 0,
  condemned: false,
  ...more,
});

test("a thousand additions leave few segments, and rewrite each page only a few times", () => {
  const segments = [];
  let [rewritten, most] = [0, 0];
  for (let added = 0; added < 1000; added++) {
    segments.push(segment(0.1 + (added % 7) / 10));
    for (let run = chooseMerge(segments); run.length > 0; run = chooseMerge(segments)) {
      const megabytes = run.reduce((sum, { bytes }) => sum + bytes / 1e6, 0);
      segments.splice(segments.indexOf(run[0]), run.length, segment(megabytes));
      rewritten += megabytes;
    }
    most = Math.max(most, segments.length);
  }
  expect(most).toBeLessThan(20);
  expect(rewritten / 400).toBeLessThan(6);
});

test("condemned neighbours are merged up to the largest size, and a segment with many dropped is rebuilt alone", () => {
  const condemned = [300, 200, 100].map((megabytes) => segment(megabytes, { condemned: true }));
  expect(chooseMerge([segment(1), ...condemned])).toEqual(condemned.slice(0, 2));
  const worn = segment(1, { dropped: 21 });
  expect(chooseMerge([segment(100, { dropped: 20 }), worn])).toEqual([worn]);
});
