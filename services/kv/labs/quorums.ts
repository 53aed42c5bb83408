// What W and R cost in waiting, and buy in freshness.
import { atLeast, atMost, type Experiment, quantile } from "@casebook/platform/lab";
import { dynamoStore, NETWORK_IN_WORDS, writeThenRead } from "./stores.ts";

const STALE = "% of reads stale";

export const quorums: Experiment = async ({ quick }) => {
  const count = quick ? 400 : 5000;
  const arm = (w: number, r: number) => async () => {
    const { writeMs, readMs, stale } = await writeThenRead(await dynamoStore({ w, r }), count);
    return {
      "write ms": quantile(writeMs, 0.5),
      "write p99": quantile(writeMs, 0.99),
      "read ms": quantile(readMs, 0.5),
      "read p99": quantile(readMs, 0.99),
      [STALE]: (100 * stale) / count,
    };
  };
  return {
    method: `Three nodes, N = 3. Each of ${count.toLocaleString("en-US")} writes is read through another node the moment that it is acknowledged. ${NETWORK_IN_WORDS}`,
    arms: {
      "W 1, R 1": arm(1, 1),
      "W 2, R 1": arm(2, 1),
      "W 2, R 2": arm(2, 2),
      "W 3, R 1": arm(3, 1),
      "W 1, R 3": arm(1, 3),
    },
    claims: (median) => [
      atMost(
        "count",
        "% stale where W + R > N",
        Math.max(...["W 2, R 2", "W 3, R 1", "W 1, R 3"].map((arm) => median(arm, STALE))),
        0,
      ),
      atLeast("count", "% stale with W 2, R 1", median("W 2, R 1", STALE), 1),
      atLeast(
        "count",
        "A write's p99, waiting for three over two",
        median("W 3, R 1", "write p99") / median("W 2, R 2", "write p99"),
        1.5,
      ),
    ],
  };
};
