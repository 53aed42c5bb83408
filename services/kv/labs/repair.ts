// What it costs two replicas to find the few keys in which they differ.
import assert from "node:assert/strict";
import { atLeast, type Experiment } from "@casebook/platform/lab";
import { Simulator } from "@casebook/simulation";
import { LsmTree, SimulatedDisk } from "@casebook/storage";
import { keyOf } from "../src/eventual/keys.ts";
import { Repair } from "../src/eventual/repair.ts";
import { Replica } from "../src/eventual/replica.ts";

const DIFFERENCES = 10;

export const repair: Experiment = async ({ quick }) => {
  const keys = quick ? 30_000 : 1_000_000;
  const world = new Simulator(1);
  const key = (i: number) => keyOf(3, "tally", String(i));

  async function node(name: string) {
    const host = world.boot(name);
    const replica = new Replica(host, await LsmTree.open(new SimulatedDisk(async () => {})));
    for (let i = 0; i < keys; i++) {
      replica.merge(key(i), '[["someone",1]]');
      if (i % 5000 === 0 || i === keys - 1) await replica.overlay.commit();
    }
    return { replica, repair: new Repair(host, replica) };
  }
  const [ahead, behind] = [await node("ahead"), await node("behind")];

  const arm = (find: () => Promise<void>) => async () => {
    const changed = Array.from({ length: DIFFERENCES }, () => key(Math.floor(keys * world.random())));
    for (const key of changed) await ahead.replica.edit(key, { type: "tally", by: 1 });
    const sent = { bytes: 0, messages: 0 };
    world.onSend = (_channel, message) => {
      sent.bytes += JSON.stringify(message).length;
      sent.messages++;
    };
    await world.run(find());
    for (const key of changed) assert.equal(behind.replica.get(key), ahead.replica.get(key));
    return sent;
  };

  return {
    method: `Two simulated replicas of ${keys.toLocaleString("en-US")} keys, which differ in ${DIFFERENCES}. Bytes are those of the messages, both ways. The full comparison sends only a digest of each key, not the key or its value.`,
    arms: {
      "every key": arm(() => behind.repair.compare("ahead", "3")),
      "Merkle tree": arm(() => behind.repair.pull("ahead", () => true)),
    },
    claims: (median) => [
      atLeast(
        "count",
        "Bytes, every key over Merkle tree",
        median("every key", "bytes") / median("Merkle tree", "bytes"),
        quick ? 10 : 300,
      ),
    ],
  };
};
