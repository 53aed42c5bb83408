// The same workers, on one queue or on one for each channel. A slow provider soon holds every worker that it can
// reach, and in a shared queue that is all of them.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { createLog } from "@casebook/platform/flow";
import { atLeast, atMost, type Experiment, quantile, scratchDatabase } from "@casebook/platform/lab";
import { sql } from "drizzle-orm";
import { CHANNELS, type Channel } from "../src/api.ts";
import { together } from "../src/channels.ts";
import { couriers } from "../src/couriers.ts";
import { notifications } from "../src/index.ts";
import { newId, poster } from "../src/post.ts";
import type { Send } from "../src/providers/provider.ts";
import { contacts } from "../src/schema.ts";

const WORKERS = 24;
const SLOW_MS = 200;

export const isolation: Experiment = async (setup) => {
  const count = setup.quick ? 48 : 240;
  const { db } = await scratchDatabase(setup, notifications);
  await db.execute(sql`
    insert into ${contacts} (user_id, channel, address, verified, sandboxed)
    select 1, channel, channel, true, false from unnest(${sql.param(CHANNELS)}::text[]) as channel`);
  const post = poster(1e6, [], () => {});
  const queue = (channels: Channel[]) =>
    post(
      db,
      Array.from({ length: count }, () => ({
        id: newId(),
        userId: "1",
        kind: "lab",
        subject: "Hello",
        body: "",
        channels,
      })),
    );

  const arm = (queues: Channel[][]) => async () => {
    await queue(["sms"]);
    await queue(["email", "push"]);
    const waitsMs: number[] = [];
    let [held, mostHeld] = [0, 0];
    const began = performance.now();
    const send: Send = async (channel) => {
      if (channel === "sms") {
        mostHeld = Math.max(mostHeld, ++held);
        await sleep(SLOW_MS);
        held--;
      } else waitsMs.push(performance.now() - began);
      return { is: "accepted", detail: "" };
    };

    const round = { workers: WORKERS / queues.length, maxTries: 1, sandboxed: [], send, count() {} };
    const workers = together(
      queues.map((channels) => couriers(db, createLog("lab", "error"), { ...round, channels })),
    );
    await workers.catchUp().finally(workers.stop);
    assert.equal(waitsMs.length, 2 * count);
    return {
      "workers held by SMS": mostHeld,
      "median wait of the rest, ms": quantile(waitsMs, 0.5),
      "seconds for all": (performance.now() - began) / 1000,
    };
  };

  return {
    method: `${count} text messages are queued for a provider that takes ${SLOW_MS} ms, and then as many emails and pushes for instant ones. ${WORKERS} workers in all.`,
    arms: {
      "one queue": arm([[...CHANNELS]]),
      "one for each channel": arm(CHANNELS.map((channel) => [channel])),
    },
    claims(median) {
      const wait = (arm: string) => median(arm, "median wait of the rest, ms");
      return [
        atLeast(
          "count",
          "Workers that the slow provider holds in one queue",
          median("one queue", "workers held by SMS"),
          WORKERS,
        ),
        atMost(
          "count",
          "In a queue of its own",
          median("one for each channel", "workers held by SMS"),
          WORKERS / CHANNELS.length,
        ),
        atLeast(
          "timing",
          "Times as long that the rest wait in one queue",
          wait("one queue") / wait("one for each channel"),
          5,
        ),
      ];
    },
  };
};
