// How many nodes a large store needs, what one Raft group can carry, and what a DHT's nodes must know and send.
import { type Model, SECONDS_PER_DAY } from "@casebook/estimate";

export const estimate: Model = ({ assume, step }) => {
  const users = assume("users", "Daily users", 100e6);
  const writes = assume("writes", "Writes by each", 20, "a day");
  const reads = assume("reads", "Reads for each write", 5);
  const peak = assume("peak", "Peak over average", 3);
  const keys = assume("keys", "Keys", 10e9);
  const bytes = assume("bytes", "Size of a key, with its value and vector", 400, "bytes");
  const copies = assume("copies", "Copies, N", 3);
  const slack = assume("slack", "Disk for each byte, between compactions", 2);
  const disk = assume("disk", "Disk of a node", 1e12, "bytes");

  const atPeak = step(
    "Writes at peak",
    "users × writes / 86,400 × peak",
    ((users * writes) / SECONDS_PER_DAY) * peak,
    "a second",
  );
  const calls = step(
    "Calls on replicas at peak",
    "writes at peak × (1 + reads) × copies",
    atPeak * (1 + reads) * copies,
    "a second",
  );
  const storage = step("Storage", "keys × bytes × copies × slack", keys * bytes * copies * slack, "bytes");
  const nodes = step("Nodes", "⌈storage / disk⌉", Math.max(copies, Math.ceil(storage / disk)));
  step("Calls on each", "calls on replicas / nodes", calls / nodes, "a second");
  step(
    "Bloom filters on each",
    "keys × copies / nodes × 10 bits",
    (((keys * copies) / nodes) * 10) / 8,
    "bytes",
  );
  step(
    "Moved when one joins",
    "keys × bytes × copies / (nodes + 1)",
    (keys * bytes * copies) / (nodes + 1),
    "bytes",
  );
};

export const raftEstimate: Model = ({ assume, step }) => {
  const members = assume("members", "Members", 3);
  const writes = assume("writes", "Writes at peak", 20_000, "a second");
  const bytes = assume("bytes", "Size of a write", 350, "bytes");
  const trip = assume("trip", "Round trip between members", 1, "ms");
  const sync = assume("sync", "One sync", 1, "ms");

  step("Failures that it survives", "⌊(members − 1) / 2⌋", Math.floor((members - 1) / 2));
  const commit = step("A commit", "trip + sync", trip + sync, "ms");
  step("Writes, one at a time", "1,000 / a commit", 1000 / commit, "a second");
  step("Writes that must share a commit", "⌈writes × a commit / 1,000⌉", Math.ceil((writes * commit) / 1000));
  step(
    "Sent by the leader",
    "writes × bytes × (members − 1)",
    writes * bytes * (members - 1),
    "bytes a second",
  );
};

export const kademliaEstimate: Model = ({ assume, step }) => {
  const nodes = assume("nodes", "Nodes", 10e6);
  const k = assume("k", "Size of a bucket, and copies of a value", 20);
  const churn = assume("churn", "Share of nodes that leave in an hour", 0.5);
  const values = assume("values", "Values", 100e6);

  const buckets = step(
    "Buckets in use",
    "⌈log₂(nodes / k)⌉ + 1",
    Math.max(0, Math.ceil(Math.log2(nodes / k))) + 1,
  );
  step("Contacts of a node", "buckets × k", buckets * k);
  step("Hops, at most", "⌈log₂ nodes⌉", Math.ceil(Math.log2(nodes)));
  step("Values on a node", "values × k / nodes", (values * k) / nodes);
  step("Values whose holders all leave in an hour", "values × churn^k", values * churn ** k);
};
