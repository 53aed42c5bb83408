// Ring lookups against the `hashring` package, each with 160 points a node.
import assert from "node:assert/strict";
import { Ring } from "@casebook/hashing";
import { atLeast, type Experiment } from "@casebook/platform/lab";
import HashRing from "hashring";

const NODES = Array.from({ length: 12 }, (_, n) => `10.0.0.${n + 1}:6379`);

export const ring: Experiment = async ({ quick }) => {
  const keys = Array.from({ length: quick ? 50_000 : 500_000 }, (_, n) => String(7e14 + 4099 * n));

  const arm = (ownerOf: (key: string) => string | undefined) => async () => {
    const began = performance.now();
    const owners = keys.map(ownerOf);
    const millionsPerSecond = keys.length / (performance.now() - began) / 1000;
    assert.deepEqual(new Set(owners), new Set(NODES));
    assert.deepEqual(keys.slice(0, 1000).map(ownerOf), owners.slice(0, 1000));
    const fullest = Math.max(...NODES.map((node) => owners.filter((owner) => owner === node).length));
    return { "M lookups/s": millionsPerSecond, "fullest node": (fullest * NODES.length) / keys.length };
  };

  const [ours, theirs] = [new Ring(NODES.map((name) => ({ name }))), new HashRing(NODES)];
  return {
    method: `${keys.length.toLocaleString("en-US")} different user IDs over ${NODES.length} nodes, with each library's defaults.`,
    arms: { Casebook: arm((key) => ours.owner(key)?.name), hashring: arm((key) => theirs.get(key)) },
    claims: (median) => [
      atLeast(
        "timing",
        "Times hashring",
        median("Casebook", "M lookups/s") / median("hashring", "M lookups/s"),
        5,
      ),
    ],
  };
};
