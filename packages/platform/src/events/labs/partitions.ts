// A partition is read by one consumer of a group, in order. So consumers help only up to the number of
// partitions, a hot key is one consumer's problem, and a key that spreads it gives up its order.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { createLog, until, type Worker } from "../../flow/index.ts";
import { atLeast, atMost, type Experiment, seededRandom } from "../../lab/index.ts";
import { KafkaLog, PARTITIONS } from "../kafka.ts";

const ACCOUNTS = 1000;
/** Three times what one consumer can handle. */
const EVENTS_PER_MS = 3;
const HANDLING_MS = 1;
const TICK_MS = 20;

interface Design {
  consumers: number;
  /** The share of all events that belong to account 0. */
  hot?: number;
  keyOf?(account: number): string;
}

export const partitions: Experiment = async (setup) => {
  const ticks = setup.quick ? 4 : 75;
  const count = ticks * TICK_MS * EVENTS_PER_MS;
  const kafka = new KafkaLog(
    { brokers: [await setup.scratch.url("kafka")] },
    "lab",
    createLog("lab", "error"),
  );
  setup.defer(() => kafka.close());

  async function arm({ consumers, hot = 0, keyOf = String }: Design) {
    const topic = randomUUID();
    let handled: { consumer: number; account: number; number: number }[] = [];
    const members = Array.from({ length: consumers }, (_, consumer) =>
      kafka.subscribe(topic, topic, async (records) => {
        await sleep(HANDLING_MS * records.length);
        for (const { value } of records) handled.push({ consumer, ...JSON.parse(value) });
      }),
    );
    const publish = (account: number, number: number, key = keyOf(account)) =>
      kafka.publish(topic, { key, value: JSON.stringify({ account, number }) });
    const shares = () => members.map((_, i) => handled.filter(({ consumer }) => consumer === i).length);

    const ready = until(
      "the group to share out the partitions",
      async () => {
        handled = [];
        await Promise.all(Array.from({ length: 40 }, (_, i) => publish(0, 0, `${i}`)));
        await kafka.catchUp(topic, topic);
        return shares().filter(Boolean).length === Math.min(consumers, PARTITIONS);
      },
      120_000,
    );
    everyone.push(...members);
    await ready;

    return async () => {
      handled = [];
      const random = seededRandom(1);
      const sends: Promise<void>[] = [];
      const began = performance.now();
      for (let tick = 1; tick <= ticks; tick++) {
        while (sends.length < tick * TICK_MS * EVENTS_PER_MS)
          sends.push(publish(random() < hot ? 0 : Math.floor(ACCOUNTS * random()), sends.length));
        await sleep(Math.max(0, began + tick * TICK_MS - performance.now()));
      }
      await Promise.all(sends);
      const lag = count - handled.length;
      await kafka.catchUp(topic, topic);
      const seconds = (performance.now() - began) / 1000;

      // A rebalance may deliver an event again, which is not what is counted here.
      const newest = new Map<number, number>();
      const seen = new Set<number>();
      let overtaken = 0;
      for (const { account, number } of handled) {
        if (number >= (newest.get(account) ?? 0)) newest.set(account, number);
        else if (!seen.has(number)) overtaken++;
        seen.add(number);
      }
      assert.equal(seen.size, count);
      return {
        lag,
        "seconds to finish": seconds,
        "consumers at work": shares().filter(Boolean).length,
        "busiest one's %": (100 * Math.max(...shares())) / handled.length,
        "out of order": overtaken,
      };
    };
  }

  // Each takes up to a fetch's wait to stop, so they stop together.
  const everyone: Worker[] = [];
  setup.defer(() => Promise.all(everyone.map((member) => member.stop())));

  const [many, hot, spread] = ["6 consumers", "4, one hot key", "4, hot key spread at random"];
  const designs: Record<string, Design> = {
    "1 consumer": { consumers: 1 },
    "2 consumers": { consumers: 2 },
    "4 consumers": { consumers: 4 },
    [many]: { consumers: 6 },
    [hot]: { consumers: 4, hot: 0.7 },
    [spread]: { consumers: 4, hot: 0.7, keyOf: (account) => (account === 0 ? randomUUID() : `${account}`) },
  };
  const arms = Object.entries(designs).map(async ([name, design]) => [name, await arm(design)] as const);

  return {
    method: `${count.toLocaleString("en-US")} events of ${ACCOUNTS.toLocaleString("en-US")} accounts, keyed by account, at ${EVENTS_PER_MS},000 a second into ${PARTITIONS} partitions. A handler sleeps ${HANDLING_MS} ms for each. Lag is what is unhandled when the last is published. The hot account has 70% of them.`,
    arms: Object.fromEntries(await Promise.all(arms)),
    claims(median) {
      const keyed = Object.keys(designs).filter((name) => name !== spread);
      const disorder = Math.max(...keyed.map((name) => median(name, "out of order")));
      return [
        atMost("count", "Out of order, when keyed by account", disorder, 0),
        atMost("count", "Consumers at work, of 6", median(many, "consumers at work"), PARTITIONS),
        atLeast("count", "The % that a hot key leaves to one consumer", median(hot, "busiest one's %"), 65),
        atLeast("count", "Out of order, when it is spread", median(spread, "out of order"), 1),
        atLeast(
          "timing",
          "Lag with 1 consumer over lag with 4",
          median("1 consumer", "lag") / median("4 consumers", "lag"),
          3,
        ),
      ];
    },
  };
};
