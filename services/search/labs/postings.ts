// Three ways to find the best ten. A scan reads every document. Posting lists read only the documents that have a word,
// but a common word is in most. Bounds on blocks let most of those go unread too, and gaps make the lists small.
import assert from "node:assert/strict";
import { MemoryDisk } from "@casebook/external";
import { firstOf } from "@casebook/heap";
import { atLeast, atMost, type Experiment, megabytesHeldBy } from "@casebook/platform/lab";
import {
  buildSegment,
  byRank,
  type Document,
  gain,
  type Hit,
  Index,
  parseQuery,
  type Query,
  rarity,
  Segment,
  scanner,
  tallyOf,
} from "@casebook/postings";
import { analyze } from "../src/analyzer.ts";
import { madeUpDocuments, madeUpQueries } from "./corpus.ts";

const READ = "read for a query";
const [PLAIN, SKIPPING] = ["plain postings", "compressed, with skipping"];

/** One segment, as an instance holds it. */
export async function indexOf(documents: Document[]): Promise<Index> {
  const workspace = { disk: new MemoryDisk(), memory: new Uint8Array(2 ** 25) };
  const pieces = [];
  for await (const piece of buildSegment([documents], analyze, workspace)) pieces.push(piece.slice());
  return new Index([new Segment(new Uint8Array(Buffer.concat(pieces)).buffer)]);
}

/** Four bytes for each place, tally and position, and every posting of every word is scored. */
function plainPostings(documents: Document[]) {
  const growing = new Map<string, number[]>();
  const lengths = Uint32Array.from(documents, ({ title, text }, place) => {
    const own = new Map<string, number[]>();
    const note = (term: string, position: number) =>
      own.get(term)?.push(position) ?? own.set(term, [position]);
    const titleLength = analyze(title, note);
    const textLength = analyze(text, (term, position) => note(term, titleLength + 1 + position));
    for (const [term, positions] of own) {
      const posting = [place, tallyOf(positions.length, (positions[0] ?? 0) < titleLength), ...positions];
      growing.get(term)?.push(...posting) ?? growing.set(term, posting);
    }
    return titleLength + textLength;
  });
  const all = new Uint32Array([...growing.values()].reduce((sum, list) => sum + list.length, 0));
  const ranges = new Map<string, [start: number, end: number]>();
  let filled = 0;
  for (const [term, list] of growing) {
    all.set(list, filled);
    ranges.set(term, [filled, filled + list.length]);
    filled += list.length;
  }
  growing.clear();
  const averageLength = lengths.reduce((sum, length) => sum + length, 0) / lengths.length;
  const next = (at: number) => at + 2 + ((all[at + 1] ?? 0) >>> 1);

  return {
    postingsRead: 0,
    top({ sought }: Query, count: number): Hit[] {
      const scores = new Float64Array(lengths.length);
      const places: number[] = [];
      for (const { phrase } of sought) {
        const [start, end] = ranges.get(phrase[0]?.term ?? "") ?? [0, 0];
        let holders = 0;
        for (let at = start; at < end; at = next(at)) holders++;
        const weight = rarity(holders, lengths.length);
        for (let at = start; at < end; at = next(at)) {
          const place = all[at] ?? 0;
          if (!scores[place]) places.push(place);
          scores[place] =
            (scores[place] ?? 0) + weight * gain(all[at + 1] ?? 0, (lengths[place] ?? 0) / averageLength);
        }
        this.postingsRead += holders;
      }
      return firstOf(
        places.map((place) => ({ id: documents[place]?.id ?? 0, score: scores[place] ?? 0 })),
        count,
        byRank,
      );
    },
  };
}

export const index: Experiment = async ({ quick }) => {
  const [size, samples, scanned] = quick ? [5000, 90, 3] : [100_000, 600, 6];
  const documents = madeUpDocuments(size);
  const queries = madeUpQueries(samples, size).map((text) => parseQuery(text, analyze));
  const [plain, plainMb] = await megabytesHeldBy(() => plainPostings(documents));
  const expected = queries.map((query) => plain.top(query, 10));
  const scan = scanner(documents, analyze);
  const words = documents.reduce((sum, { title, text }) => sum + analyze(`${title} ${text}`, () => {}), 0);
  const scanning = {
    postingsRead: 0,
    top(query: Query, count: number) {
      this.postingsRead += words;
      return scan(query, count);
    },
  };

  const arm = (count: number, engine: typeof scanning, megabytes?: number) => async () => {
    engine.postingsRead = 0;
    const began = performance.now();
    const answers = queries.slice(0, count).map((query) => engine.top(query, 10));
    const ms = (performance.now() - began) / count;
    assert.deepEqual(answers, expected.slice(0, count));
    return { ms, [READ]: engine.postingsRead / count, ...(megabytes && { MB: megabytes }) };
  };

  return {
    method: `${size.toLocaleString("en-US")} made-up documents of about 100 words, and ${samples} queries of one to three words, of which the scan gets ${scanned}. It reads words, and the others postings. All three must give the same ten, with the same scores.`,
    arms: {
      scan: arm(scanned, scanning),
      [PLAIN]: arm(samples, plain, plainMb),
      [SKIPPING]: arm(samples, ...(await megabytesHeldBy(() => indexOf(documents)))),
    },
    claims(median) {
      const share = (metric: string) => median(SKIPPING, metric) / median(PLAIN, metric);
      return [
        atLeast(
          "count",
          "Times more that a scan reads than plain postings",
          median("scan", READ) / median(PLAIN, READ),
          50,
        ),
        atMost("count", "Share of the postings that skipping reads", share(READ), quick ? 0.9 : 0.5),
        atMost("timing", "Share of their memory", share("MB"), 0.5),
        atLeast("timing", "Times faster with skipping", 1 / share("ms"), 2),
      ];
    },
  };
};
