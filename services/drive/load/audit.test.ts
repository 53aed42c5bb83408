// An audit is worth only as much as what it can catch.
import { expect, test } from "vitest";
import { drives } from "../src/testing.ts";
import { audit } from "./audit.ts";

const box = await drives();
const WRONG = "Versions missing or with other hashes";
const STRAY = "Versions that were never accepted";
const same = (entry) => [entry];

test.each([
  ["all is well", same, "", []],
  ["an unknown upload went either way", (entry) => [entry, { ...entry, outcome: "unknown" }], "", []],
  ["the answer to a stored upload was lost", (entry) => [{ ...entry, outcome: "unknown" }], "", []],
  ["a refused upload was stored", (entry) => [{ ...entry, outcome: "refused" }], "", [STRAY]],
  ["an acknowledged version is gone", (entry) => [entry, { ...entry, version: 9 }], "", [WRONG]],
  [
    "the client had other bytes",
    (entry) => [{ ...entry, blocks: [{ hash: "0".repeat(64), size: 3 }] }],
    "",
    [WRONG],
  ],
  ["a block is gone", same, "delete from drive.blocks", ["Blocks missing or damaged"]],
  [
    "usage has drifted",
    same,
    "update drive.namespaces set used_bytes = 1",
    ["Namespaces whose usage is miscounted"],
  ],
])("when %s", async (_, alter, damage, findings) => {
  const { put, params, token } = await box.owner();
  const namespaceId = params.id;
  const noted = async (path) => ({ ...(await put(path, path)), namespaceId, outcome: "acknowledged" });
  const ledger = [await noted("one"), ...alter(await noted("two"))];
  await box.db.$client.query(damage);
  const { claims } = await audit(box.db, "1", ledger, { owners: [{ namespaceId, token }] });
  expect(claims.filter((claim) => !claim.holds).map((claim) => claim.text)).toEqual(findings);
});
