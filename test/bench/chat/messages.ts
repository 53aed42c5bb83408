// Durable messages a second, across two instances: first as many as each contestant can take, and then half as
// many at a fixed rate, to see how long each takes to arrive.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "@casebook/platform/flow";
import {
  atLeast,
  atMost,
  concurrently,
  type Experiment,
  quantile,
  seededRandom,
} from "@casebook/platform/lab";
import { type Contestant, contestants, type Device } from "./contestants.ts";

const TEXT = "Are we still on for lunch tomorrow? I can book the usual table.";

const armAt = (name: string, width: number) => `${name}, ${width} in flight`;

const conversationsOf =
  (size: number, metric: string, target: number): Experiment =>
  async (setup) => {
    const [users, seconds, widths] = setup.quick ? [100, 0.1, [16]] : [1000, 4, [256, 1000]];
    const { casebook, socketIo, seats, pool } = await contestants(setup, users, size);
    const random = seededRandom(1);

    async function armsOf(name: string, { start, connect, stored }: Contestant) {
      const instances = await Promise.all([start(), start()]);
      let delaysMs: number[] | undefined;
      let heard = 0;
      function hear(text: string) {
        heard++;
        delaysMs?.push(performance.now() - Number.parseFloat(text));
      }

      async function run(inFlight: number) {
        const devices: Device[] = [];
        await concurrently(users, 50, async (i) => {
          devices.push(await connect(instances[i % 2]?.url ?? "", seats[i] ?? assert.fail(), hear));
        });
        const before = await stored();
        let sent = 0;
        heard = 0;
        function send(dueMs: number) {
          sent++;
          return devices[Math.floor(random() * users)]?.send(`${dueMs.toFixed(1)} ${TEXT}`);
        }
        const delivered = () => until("every delivery", () => heard >= sent * (size - 1));

        delaysMs = undefined;
        const began = performance.now();
        await concurrently(inFlight, inFlight, async () => {
          while (performance.now() < began + 1000 * seconds) await send(performance.now());
        });
        await delivered();
        const perSecond = (1000 * sent) / (performance.now() - began);

        // A delay counts from when the message was due, so a sender that falls behind hides nothing.
        delaysMs = [];
        const acks = [];
        for (
          let dueMs = performance.now(), end = dueMs + 1000 * seconds;
          dueMs < end;
          dueMs += 2000 / perSecond
        ) {
          if (dueMs > performance.now()) await sleep(dueMs - performance.now());
          acks.push(send(Math.min(dueMs, performance.now())));
        }
        await Promise.all([...acks, delivered()]);

        for (const device of devices) device.close();
        assert.deepEqual([heard, (await stored()) - before], [sent * (size - 1), sent]);
        // So that no arm pays for the departures or the writes of the one before.
        await pool.query("delete from chat.heartbeats");
        await pool.query("checkpoint");
        return {
          "messages/s": perSecond,
          "deliveries/s": perSecond * (size - 1),
          "median ms at half": quantile(delaysMs, 0.5),
          "p99 ms at half": quantile(delaysMs, 0.99),
        };
      }
      if (!setup.quick) await run(256);
      return Object.fromEntries(widths.map((width) => [armAt(name, width), () => run(width)]));
    }

    const [ours, theirs] = [await armsOf("Casebook", casebook), await armsOf("Socket.IO", socketIo)];
    return {
      method: `${users.toLocaleString("en-US")} connected users in conversations of ${size}, each split over two instances, on one Postgres with synchronous commits. Random users send for ${seconds} s with so many sends in flight, then for ${seconds} s at half of that arm's own rate, after one round to warm up. Each arm uses its own client, in one process on the same cores, and neither sends receipts. Rows and deliveries are checked against sends. Casebook also checks membership and resends, numbers without gaps, writes inboxes and sends each message back to its sender; the peer runs one prepared INSERT on one index, from pools of 10.`,
      arms: { ...ours, ...theirs },
      claims(median) {
        const peak = Object.keys(ours).reduce((best, arm) =>
          median(arm, metric) > median(best, metric) ? arm : best,
        );
        const ratioAt = (width: number) =>
          median(armAt("Casebook", width), metric) / median(armAt("Socket.IO", width), metric);
        return [
          ...widths.map((width) =>
            atLeast("timing", `Times Socket.IO, ${width} in flight`, ratioAt(width), target),
          ),
          atMost("timing", "99th percentile at half of peak, in ms", median(peak, "p99 ms at half"), 50),
        ];
      },
    };
  };

export const direct = conversationsOf(2, "messages/s", 2);
export const rooms = conversationsOf(100, "deliveries/s", 3);
