// Counting every phrase of the window exactly, against sketching each minute on two instances and merging. Most
// phrases are searched for once, and the exact count must remember them all.
import { firstOf } from "@casebook/heap";
import { transaction } from "@casebook/platform/db";
import { createLog } from "@casebook/platform/flow";
import {
  atLeast,
  atMost,
  type Experiment,
  megabytesHeldBy,
  scratchDatabase,
  seededRandom,
  zipf,
} from "@casebook/platform/lab";
import { countQueries, type Vote, WINDOW_MINUTES } from "../src/counts.ts";
import { autocomplete } from "../src/index.ts";
import { keyOf } from "../src/keys.ts";
import { heaviest } from "../src/schema.ts";
import { SKETCH, TRENDING, Trending } from "../src/trending.ts";

const MIN_USERS = 5;
const RECALL = "of the top 100 found";

function countExactly(votes: Vote[]) {
  const counts = new Map<string, number>();
  for (const { key } of votes) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

export const trending: Experiment = async (setup) => {
  const perMinute = setup.quick ? 2000 : 60_000;
  const { db } = await scratchDatabase(setup, autocomplete);
  const rank = zipf(100 * perMinute, 0.9, seededRandom(3));

  // The minutes lie ahead, so that none leaves the window while the lab runs.
  const minutes: Vote[][] = [];
  for (let minute = Math.floor(Date.now() / 60_000) + 1; minutes.length < WINDOW_MINUTES; minute++) {
    const queries = Array.from({ length: perMinute }, (_, user) => ({
      locale: "en",
      text: `made-up search ${rank()}`,
      voter: `${minutes.length} ${user}`,
    }));
    await transaction(db, (tx) => countQueries(tx, [{ id: "", key: "", data: { minute, queries } }]));
    minutes.push(queries.map(({ locale, text }) => ({ locale, minute, key: keyOf(locale, text) })));
  }
  const truth = countExactly(minutes.flat());
  const topOf = (counts: Map<string, number>) =>
    firstOf(counts, TRENDING, (a, b) => b[1] - a[1]).map(([key, score]) => ({ key, score }));
  const least = topOf(truth).at(-1)?.score ?? 0;

  const judge = (shown: { key: string; score: number }[], megabytes: number) => ({
    [RECALL]: shown.filter(({ key }) => (truth.get(key) ?? 0) >= least).length,
    "worst error %":
      100 * Math.max(...shown.map(({ key, score }) => Math.abs(score / (truth.get(key) ?? 0) - 1))),
    MB: megabytes,
  });

  const sketched = (width: number) => async () => {
    await db.delete(heaviest);
    const [[one, other], megabytes] = await megabytesHeldBy(async () => {
      const start = () => new Trending(db, createLog("lab", "error"), MIN_USERS, { ...SKETCH, width });
      const pair = [start(), start()] as const;
      for (const [i, instance] of pair.entries()) {
        instance.add(minutes.flat().filter((_, n) => n % 2 === i));
        await instance.stop();
      }
      return pair;
    });
    await other.catchUp();
    await one.catchUp();
    return judge(one.current.get("en")?.slice(0, TRENDING) ?? [], megabytes);
  };

  return {
    method: `${(perMinute * WINDOW_MINUTES).toLocaleString("en-US")} searches for ${truth.size.toLocaleString("en-US")} different phrases in ten minutes, Zipf 0.9. Memory is for all ten minutes and both instances, though an instance keeps only the present minute's sketch; it leaves out the phrases' text.`,
    arms: {
      async exact() {
        // A map for each minute, or the oldest could not be let go.
        const [maps, megabytes] = await megabytesHeldBy(() => minutes.map((votes) => countExactly(votes)));
        const merged = new Map<string, number>();
        for (const [key, count] of maps.flatMap((map) => [...map]))
          merged.set(key, (merged.get(key) ?? 0) + count);
        return judge(topOf(merged), megabytes);
      },
      [`Count-Min, ${SKETCH.width} wide`]: sketched(SKETCH.width),
      "Count-Min, 512 wide": sketched(512),
    },
    claims: (median) => [
      atLeast(
        "count",
        "Of the top 100, found by the default sketch",
        median(`Count-Min, ${SKETCH.width} wide`, RECALL),
        90,
      ),
      atMost(
        "timing",
        "Its memory, as a share of exact",
        median(`Count-Min, ${SKETCH.width} wide`, "MB") / median("exact", "MB"),
        0.5,
      ),
    ],
  };
};
