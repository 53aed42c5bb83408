// A cache tier grows from 8 nodes to 12. Every key that moves is a miss, once.
import { assignSlots, hash32, Ring, slotOf } from "@casebook/hashing";
import { atLeast, atMost, type Experiment, seededRandom, zipf } from "@casebook/platform/lab";

type Placement = (key: string) => string | undefined;

const nodes = (count: number) => Array.from({ length: count }, (_, n) => `10.0.0.${n + 1}:6379`);
const [BEFORE, AFTER] = [nodes(8), nodes(12)];

const byModulo =
  (names: string[]): Placement =>
  (key) =>
    names[hash32(key) % names.length];
const bySlots =
  (table: string[]): Placement =>
  (key) =>
    table[slotOf(key)];
function byRing(names: string[], virtualNodes: number): Placement {
  const ring = new Ring(
    names.map((name) => ({ name })),
    virtualNodes,
  );
  return (key) => ring.owner(key)?.name;
}

export const rebalance: Experiment = async ({ quick }) => {
  const size = quick ? 20_000 : 200_000;
  const keys = Array.from({ length: size }, (_, n) => `item:${n}`);

  const arm = (before: Placement, after: Placement) => async () => {
    const [homes, newHomes] = [keys.map(before), keys.map(after)];
    const rank = zipf(size, 0.9, seededRandom(1));
    /** The node on which each key is cached. Nodes have room for all their keys. */
    const cachedOn: (string | undefined)[] = [];
    function hitPercent(placed: typeof homes, reads: number) {
      let hits = 0;
      for (let read = 0; read < reads; read++) {
        const key = rank();
        if (cachedOn[key] === placed[key]) hits++;
        cachedOn[key] = placed[key];
      }
      return (100 * hits) / reads;
    }
    hitPercent(homes, 10 * size);
    const shares = AFTER.map(
      (node) => (newHomes.filter((home) => home === node).length * AFTER.length) / size,
    );
    return {
      "keys moved %": (100 * homes.filter((home, n) => home !== newHomes[n]).length) / size,
      "hits before %": hitPercent(homes, size / 10),
      "hits just after %": hitPercent(newHomes, size / 10),
      "fullest node": Math.max(...shares),
      "emptiest node": Math.min(...shares),
    };
  };

  const slots = assignSlots(BEFORE);
  return {
    method: `${size.toLocaleString("en-US")} keys, from 8 nodes to 12; the least that can move is a third. Reads follow Zipf 0.9, ten for each key to warm up, and hits are counted over the ${(size / 10).toLocaleString("en-US")} reads on each side of the change. A node's keys are given as a multiple of the mean, with 12 nodes.`,
    arms: {
      modulo: arm(byModulo(BEFORE), byModulo(AFTER)),
      ...Object.fromEntries(
        [1, 10, 50, 160, 500].map((points) => [
          `ring, ${points} a node`,
          arm(byRing(BEFORE, points), byRing(AFTER, points)),
        ]),
      ),
      slots: arm(bySlots(slots), bySlots(assignSlots(AFTER, slots))),
    },
    claims(median) {
      const dip = (arm: string) => median(arm, "hits before %") - median(arm, "hits just after %");
      return [
        atLeast("count", "% moved by modulo", median("modulo", "keys moved %"), 65),
        atMost("count", "% moved by the ring, at 160", median("ring, 160 a node", "keys moved %"), 37),
        atMost("count", "% moved by slots", median("slots", "keys moved %"), 34.5),
        atLeast(
          "count",
          "Modulo's dip in hits over the ring's",
          dip("modulo") / dip("ring, 160 a node"),
          1.7,
        ),
        atMost("count", "The fullest node, at 500", median("ring, 500 a node", "fullest node"), 1.15),
      ];
    },
  };
};
