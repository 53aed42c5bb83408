// Two faults of kafkajs 2.2.4. The library is no longer released, so they are mended here.
// @ts-expect-error This module is internal to kafkajs, and has no types.
import ConsumerGroup from "kafkajs/src/consumer/consumerGroup.js";
// @ts-expect-error Nor has this.
import RequestQueue from "kafkajs/src/network/requestQueue/index.js";

interface Queue {
  pending: unknown[];
  scheduleCheckPendingRequests(this: Queue): void;
}

/** It re-arms a zero-length timer on every connection even when no request is waiting: 7% of a core for each. */
export function quietIdleConnections(): void {
  const queue: Queue = RequestQueue.prototype;
  const schedule = queue.scheduleCheckPendingRequests;
  queue.scheduleCheckPendingRequests = function () {
    if (this.pending.length > 0) schedule.call(this);
  };
}

interface Member {
  lastBeatAtMs?: number;
  heartbeat(this: Member, pace: { interval: number }): Promise<void>;
}

/**
 * It spaces heartbeats by the wall clock. Set that back an hour, and a consumer sends none for an hour: the broker
 * drops it from its group again and again, and it does not hear of rebalances.
 */
export function beatByTheMonotonicClock(): void {
  const member: Member = ConsumerGroup.prototype;
  const beat = member.heartbeat;
  member.heartbeat = async function ({ interval }) {
    if (this.lastBeatAtMs && performance.now() < this.lastBeatAtMs + interval) return;
    await beat.call(this, { interval: Number.NEGATIVE_INFINITY });
    this.lastBeatAtMs = performance.now();
  };
}
