// What kafkajs 2.2.4 gets wrong or lacks. The library is no longer released, so it is mended here.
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
  emptyFetches?: number;
  maxWaitTime: number;
  usualWaitMs?: number;
  fetch(this: Member, broker: string): Promise<{ isEmpty(): boolean }[]>;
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

const IDLE_AFTER_FETCHES = 10;

/**
 * Each empty fetch costs the broker and the consumer a wake-up and a heartbeat. An event ends the wait at once, so a
 * longer one delays nothing but a stop or a rebalance.
 */
export function waitLongerWhenIdle(idleWaitMs: number): void {
  const member: Member = ConsumerGroup.prototype;
  const { fetch } = member;
  member.fetch = async function (broker) {
    this.usualWaitMs ??= this.maxWaitTime;
    this.emptyFetches ??= 0;
    this.maxWaitTime = this.emptyFetches < IDLE_AFTER_FETCHES ? this.usualWaitMs : idleWaitMs;
    const batches = await fetch.call(this, broker);
    this.emptyFetches = batches.every((batch) => batch.isEmpty()) ? this.emptyFetches + 1 : 0;
    return batches;
  };
}
