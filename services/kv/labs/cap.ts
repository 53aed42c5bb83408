// One partition, under the same load, for each kind of bucket.
import { atLeast, atMost, type Experiment, quantile } from "@casebook/platform/lab";
import { dynamoStore, type Face, NETWORK_IN_WORDS, raftStore, writeThenRead } from "./stores.ts";

const [MAJORITY, MINORITY, STALE] = ["% answered, majority", "% answered, minority", "% stale, minority"];

export const cap: Experiment = async ({ quick }) => {
  const [calmCalls, cutCalls] = quick ? [100, 20] : [2000, 200];

  const arm = (open: () => Promise<Face>) => async () => {
    const store = await open();
    const { writeMs, readMs } = await writeThenRead(store, calmCalls);
    const { world } = store.cluster;
    store.cluster.isolate(["n1"]);
    await world.runFor(1500);

    const counts = { majority: 0, minority: 0, stale: 0 };
    const answers = async (call: Promise<unknown>) => Number((await world.run(call)) !== undefined);
    for (let i = 0; i < cutCalls; i++) {
      const key = `calm ${i}`;
      counts.majority += (await answers(store.write("n2", key, 2))) + (await answers(store.read("n3", key)));
      const found = await world.run(store.read("n1", key));
      counts.minority += Number(found !== undefined) + (await answers(store.write("n1", `cut ${i}`, 1)));
      counts.stale += Number(found !== undefined && found < 2);
    }
    return {
      "calm write ms": quantile(writeMs, 0.5),
      "calm read ms": quantile(readMs, 0.5),
      [MAJORITY]: (50 * counts.majority) / cutCalls,
      [MINORITY]: (50 * counts.minority) / cutCalls,
      [STALE]: (100 * counts.stale) / cutCalls,
    };
  };

  return {
    method: `Three nodes. ${calmCalls.toLocaleString("en-US")} writes and reads through any of them; then one is cut off, and from 1.5 s later each side gets ${cutCalls} of each. The minority reads what the majority has just written. ${NETWORK_IN_WORDS}`,
    arms: {
      "available (W 1, R 1)": arm(() => dynamoStore({ w: 1, r: 1 })),
      "eventual (W 2, R 2)": arm(() => dynamoStore({ w: 2, r: 2 })),
      strong: arm(raftStore),
    },
    claims: (median) => [
      atLeast(
        "count",
        "% that available answers in the minority",
        median("available (W 1, R 1)", MINORITY),
        100,
      ),
      atLeast("count", "% of those reads that are stale", median("available (W 1, R 1)", STALE), 100),
      atMost("count", "% that strong answers in the minority", median("strong", MINORITY), 0),
      atLeast("count", "% that strong answers in the majority", median("strong", MAJORITY), 100),
      atLeast(
        "count",
        "A calm write, strong over available",
        median("strong", "calm write ms") / median("available (W 1, R 1)", "calm write ms"),
        1.5,
      ),
    ],
  };
};
