// After a load: is every acknowledged write there or superseded, has nothing come back, does the tally add up, and could
// all that the strong bucket's clients saw have come from a single copy?
import { connect } from "@casebook/platform/api";
import { atLeast, atMost, concurrently, type Load, type Prepared } from "@casebook/platform/lab";
import { type Call, unlinearizableKeys } from "@casebook/simulation";
import { z } from "zod";
import { api } from "../src/api.ts";
import { type Attempt, faultsOf } from "../src/eventual/promise.ts";
import { entry } from "./ledger.ts";

function readerOf(prepared: Prepared) {
  const { url, token } = z.object({ url: z.string(), token: z.string() }).parse(prepared.reader?.[0]);
  return connect(url, token);
}

export const historyOf = (ledger: unknown[]): Call[] =>
  entry
    .array()
    .parse(ledger)
    .flatMap((noted) => {
      if (noted.type !== "strong") return [];
      const { type: _, ...call } = noted;
      return call;
    });

export const audit: Load["audit"] = async (_db, _userId, ledger, prepared) => {
  const call = readerOf(prepared);
  const valuesAt = async (bucket: string, key: string) =>
    (await call(api.get, { params: { bucket, key } })).values.map(String);
  const attempts = new Map<string, Attempt[]>();
  const [writes, tallies] = [
    { acknowledged: 0, refused: 0, unknown: 0 },
    { acknowledged: 0, refused: 0, unknown: 0 },
  ];
  const history: Call[] = [];
  for await (const line of ledger) {
    const noted = entry.parse(line);
    if (noted.type === "strong") history.push(noted);
    else (noted.type === "tally" ? tallies : writes)[noted.outcome]++;
    if (noted.type === "eventual" && !attempts.get(noted.key)?.push(noted)) attempts.set(noted.key, [noted]);
  }

  const [keys, faults] = [[...attempts], { lost: 0, revived: 0, strays: 0 }];
  await concurrently(keys.length, 16, async (i) => {
    const [key = "", made = []] = keys[i] ?? [];
    const found = faultsOf(made, await valuesAt("eventual", key));
    for (const fault of ["lost", "revived", "strays"] as const) faults[fault] += found[fault];
  });
  const { value: tally } = await call(api.getTally, { params: { bucket: "eventual", key: "visits" } });
  const miscount = Math.max(0, tallies.acknowledged - tally, tally - tallies.acknowledged - tallies.unknown);

  for (const key of new Set(history.map(({ key }) => key))) {
    const beganAt = Date.now();
    const [value = null] = await valuesAt("strong", key);
    history.push({ key, kind: "read", value, outcome: "done", beganAt, endedAt: Date.now() });
  }

  return {
    summary: `Eventual writes: ${writes.acknowledged} acknowledged, ${writes.refused} refused, ${writes.unknown} unknown. Tally: ${tally}. Strong calls: ${history.length}.`,
    claims: [
      atLeast("count", "Writes acknowledged", writes.acknowledged, 1),
      atMost("count", "Writes neither present nor superseded", faults.lost, 0),
      atMost("count", "Values that came back or were never written", faults.revived + faults.strays, 0),
      atMost("count", "Additions lost or counted twice", miscount, 0),
      atLeast(
        "count",
        "Strong calls answered",
        history.filter(({ outcome }) => outcome === "done").length,
        1,
      ),
      atMost("count", "Strong keys whose history is not linearizable", unlinearizableKeys(history).length, 0),
    ],
  };
};

/** The store has no transaction to roll back, so the key is really deleted. */
export const lose: Load["lose"] = async (_tx, ledger, prepared) => {
  for (const noted of entry.array().parse(ledger)) {
    if (noted.type === "eventual" && noted.outcome === "acknowledged" && noted.value === noted.key)
      return readerOf(prepared)(api.delete, { params: { bucket: "eventual", key: noted.key } });
  }
};
