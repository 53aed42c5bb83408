// What it costs to hand one record to another thread. A message is copied twice and wakes an event loop. A lock makes
// producers wait for each other's writing. In the ring they meet only in the one atomic add that claims a slot.
import { once } from "node:events";
import { Teardown } from "@casebook/platform/flow";
import { atLeast, atMost, type Experiment } from "@casebook/platform/lab";
import { startThread } from "@casebook/platform/tasks";
import { bufferFor, type Kind, read, SHARED } from "./channels.ts";

const PRODUCERS = 2;
const KINDS = ["postMessage", "lock", "ring"] as const;

export const ringBuffer: Experiment = async ({ quick }) => {
  const records = quick ? 10_000 : 500_000;
  const total = PRODUCERS * records;

  const through = (kind: Kind) => () =>
    Teardown.after(async (defer) => {
      const buffer = bufferFor(kind);
      const script = new URL("batch-producer.task.ts", import.meta.url);
      const producers = Array.from({ length: PRODUCERS }, () =>
        startThread(script, { workerData: { kind, buffer, records } }),
      );
      defer(() => Promise.all(producers.map((producer) => producer.terminate())));
      await Promise.all(producers.map((producer) => once(producer, "message")));

      const seen = new Uint8Array(1 + records);
      const note = (number: number) => (seen[number] = (seen[number] ?? 0) + 1);
      const beganMs = performance.now();
      for (const producer of producers) producer.postMessage("go");
      if (kind === "postMessage") {
        for (const producer of producers) producer.on("message", (record) => note(read(record, 0)));
        await Promise.all(producers.map((producer) => once(producer, "exit")));
      } else for (let left = total, { receive } = SHARED[kind](buffer); left > 0; left--) note(receive());
      const seconds = (performance.now() - beganMs) / 1000;
      const wrong = seen.subarray(1).filter((times) => times !== PRODUCERS).length;
      return { "records a second": total / seconds, "lost, repeated or torn": wrong };
    });

  return {
    method: `${PRODUCERS} threads each send ${records.toLocaleString("en-US")} records of 64 bytes to a third, one at a time. The ring and the locked queue hold 1,024.`,
    arms: Object.fromEntries(KINDS.map((kind) => [kind, through(kind)])),
    claims: (median) => [
      atMost(
        "count",
        "Records lost, repeated or torn",
        Math.max(...KINDS.map((kind) => median(kind, "lost, repeated or torn"))),
        0,
      ),
      atLeast(
        "timing",
        "Times as fast as postMessage",
        median("ring", "records a second") / median("postMessage", "records a second"),
        5,
      ),
      atLeast(
        "timing",
        "Times as fast as the lock",
        median("ring", "records a second") / median("lock", "records a second"),
        1.5,
      ),
    ],
  };
};
