import { work } from "@casebook/estimate";
import { expect, test } from "vitest";
import { estimate, kademliaEstimate, raftEstimate } from "./estimate.ts";

const resultsOf = (model) => Object.fromEntries(work(model).steps.map(({ label, value }) => [label, value]));

test("10 billion keys take 24 nodes, 40 writes share a commit, and a node among 10M knows 400", () => {
  expect(resultsOf(estimate)).toMatchObject({ Storage: 24e12, Nodes: 24 });
  expect(resultsOf(raftEstimate)).toMatchObject({ "Writes that must share a commit": 40 });
  expect(resultsOf(kademliaEstimate)).toMatchObject({ "Contacts of a node": 400 });
});
