// A node joins under load: in stages, or by switching to the new ring at once and leaving the rest to repair.
import assert from "node:assert/strict";
import { atLeast, atMost, concurrently, type Experiment } from "@casebook/platform/lab";
import { pagesOf } from "@casebook/storage";
import { ALL_KEYS } from "../src/eventual/keys.ts";
import { STAGES } from "../src/eventual/placement.ts";
import { isSettled } from "../src/simulation/eventual.ts";
import { dynamoStore, NETWORK_IN_WORDS } from "./stores.ts";

const [WRONG, MOVED] = ["reads that missed a write", "% of copies moved"];

export const rebalance: Experiment = async ({ quick }) => {
  const [keys, seconds] = quick ? [300, 3] : [10_000, 30];

  const arm = (stagesSkipped: number) => async () => {
    const { cluster, write, read } = await dynamoStore({ w: 3, r: 1 }, 7, 6);
    const { world, names, nodes } = cluster;
    let written = 0;
    const writeNext = async () => {
      assert.ok(await write(world.pick(names), `key ${written++}`, 1), "A write failed");
    };
    await world.run(concurrently(keys, 50, writeNext));

    const { membership } = nodes.get("n1") ?? assert.fail();
    const layout = membership.placement.changedTo([
      ...membership.placement.layout.to,
      { name: "n7", zone: "zone 0" },
    ]);
    void membership.adopt({ ...layout, version: layout.version + stagesSkipped });
    const endMs = world.elapsedMs + 1000 * seconds;
    const counts = { reads: 0, wrong: 0 };
    async function client() {
      while (world.elapsedMs < endMs) {
        const key = `key ${written}`;
        await writeNext();
        for (const one of [key, `key ${Math.floor(keys * world.random())}`]) {
          counts.reads++;
          counts.wrong += 1 - ((await read(world.pick(names), one)) ?? assert.fail("A read failed"));
        }
      }
    }
    await world.run(Promise.all([client(), client()]));
    await world.runUntil(() => isSettled(cluster), 5000);
    const moved = [...pagesOf((nodes.get("n7") ?? assert.fail()).replica, ...ALL_KEYS)].flat().length;
    return { reads: counts.reads, [WRONG]: counts.wrong, [MOVED]: (100 * moved) / (3 * written) };
  };

  return {
    method: `A seventh node joins six that hold ${keys.toLocaleString("en-US")} keys, with N = 3, W = 3 and R = 1, while two clients write new keys and read new and old ones for ${seconds} s. It is the third in its zone, so its fair share is a ninth of the copies. ${NETWORK_IN_WORDS}`,
    arms: { "at once": arm(STAGES.length - 1), "in stages": arm(0) },
    claims: (median) => [
      atMost("count", "Reads that missed a write, in stages", median("in stages", WRONG), 0),
      atLeast("count", "Reads that missed a write, at once", median("at once", WRONG), 1),
      atMost("count", "% of copies moved", median("in stages", MOVED), 15),
    ],
  };
};
