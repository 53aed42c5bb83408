import { expect, test } from "vitest";
import { api } from "../src/api.ts";
import { kvCluster } from "../src/testing.ts";
import { audit, lose } from "./audit.ts";

const { on, urlOf, user } = await kvCluster();
const prepared = { reader: [{ url: urlOf("kv"), token: user.token }] };
const missed = async (...ledger) =>
  (await audit(undefined, "", ledger.flat(), prepared)).claims.flatMap(({ text, holds }) =>
    holds ? [] : text,
  );

test("the audit passes a true ledger, and catches each kind of fault", async () => {
  for (const bucket of ["eventual", "strong"])
    await on("kv")(api.put, { params: { bucket, key: "k" }, body: { value: "k" } });
  const wrote = (value, outcome, replaces = []) => ({ type: "eventual", key: "k", value, outcome, replaces });
  const strongly = (value, beganAt) => ({
    type: "strong",
    key: "k",
    kind: "write",
    value,
    outcome: "done",
    beganAt,
    endedAt: beganAt + 1,
  });
  const truth = [
    wrote("old", "acknowledged"),
    wrote("k", "acknowledged", ["old"]),
    wrote("maybe", "unknown"),
    strongly("k", 0),
  ];

  expect(await missed(truth)).toEqual([]);
  expect(await missed(truth, wrote(null, "acknowledged", ["k"]))).toEqual([
    "Values that came back or were never written",
  ]);
  expect(await missed(truth, { type: "tally", outcome: "acknowledged" })).toEqual([
    "Additions lost or counted twice",
  ]);
  expect(await missed(truth, strongly("later", 5))).toEqual([
    "Strong keys whose history is not linearizable",
  ]);
  await lose(undefined, truth, prepared);
  expect(await missed(truth)).toEqual(["Writes neither present nor superseded"]);
});
