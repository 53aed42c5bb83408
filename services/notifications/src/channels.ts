// Each channel has a topic and workers of its own, so a slow provider delays nothing but its own deliveries. The
// topic carries only the news that there is work. A partition is handled in order, and a delivery that had to wait
// an hour in one would hold up all behind it.
import { randomUUID } from "node:crypto";
import type { Db } from "@casebook/platform/db";
import type { Events } from "@casebook/platform/events";
import { batched, type Log, type Worker } from "@casebook/platform/flow";
import { CHANNELS, type Channel, topicOf } from "./api.ts";
import { couriers, type Round } from "./couriers.ts";

/** Between events. Busy workers need no telling, and an event costs more than a delivery. */
const REST_MS = 200;
/** Each holds a connection, and mail servers limit those from one client. */
const MAX_EMAIL_WORKERS = 16;

export const together = (workers: Required<Worker>[]): Required<Worker> => ({
  catchUp: async () => void (await Promise.all(workers.map((worker) => worker.catchUp()))),
  stop: async () => void (await Promise.all(workers.map((worker) => worker.stop()))),
});

export function openChannels(db: Db, log: Log, events: Events, round: Omit<Round, "channels">) {
  let stopping = false;

  function open(channel: Channel) {
    const count = channel === "email" ? Math.min(round.workers, MAX_EMAIL_WORKERS) : round.workers;
    const workers = couriers(db, log, { ...round, workers: count, channels: [channel] });
    const listener = events.consume(topicOf(channel), `notifications.${channel}-workers`, async () =>
      workers.wake(),
    );
    const publish = batched<number, unknown>(
      async (counts) => {
        // Any key will do, and a random one shares the news out among the instances.
        const [id, deliveries] = [randomUUID(), counts.reduce((sum, count) => sum + count)];
        if (!stopping) await events.publish(topicOf(channel), { id, key: id, data: { deliveries } });
        return counts;
      },
      { maxWeight: Number.POSITIVE_INFINITY, restMs: REST_MS },
    );
    return { workers, listener, publish };
  }
  const channels = new Map(CHANNELS.map((channel) => [channel, open(channel)]));
  const all = [...channels.values()];
  const { catchUp, stop } = together(all.flatMap(({ listener, workers }) => [listener, workers]));

  return {
    /** It needs no outbox: if the news is lost, the poll finds the rows. */
    announce: (channel: Channel, deliveries: number) =>
      void channels
        .get(channel)
        ?.publish(deliveries)
        .catch(() => {}),
    wake: (channel: Channel) => channels.get(channel)?.workers.wake(),
    catchUp,
    async stop() {
      stopping = true;
      await Promise.all([stop(), Promise.allSettled(all.map(({ publish }) => publish(0)))]);
    },
  };
}
