// What a socket costs while nothing is said on it. Each round starts a new process.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "@casebook/platform/flow";
import { atMost, concurrently, type Experiment } from "@casebook/platform/lab";
import { residentMb } from "../processes.ts";
import { type Contestant, contestants, type Device } from "./contestants.ts";

export const idle: Experiment = async (setup) => {
  const [sockets, seconds] = setup.quick ? [100, 0] : [10_000, 10];
  const { casebook, socketIo, seats, pool } = await contestants(setup, sockets, 100);

  const arm =
    ({ start, connect }: Contestant) =>
    async () => {
      const { url, child } = await start();
      const before = await residentMb(child);
      const devices: Device[] = [];
      let heard = 0;
      await concurrently(sockets, 50, async (i) => {
        devices[i] = await connect(url, seats[i] ?? assert.fail(), () => heard++);
      });
      await sleep(1000 * seconds);
      const after = await residentMb(child);

      // One message to each conversation shows that every socket was really there.
      await Promise.all(devices.filter((_, i) => i % 100 === 0).map((device) => device.send("Still there?")));
      await until("every delivery", () => heard === sockets - sockets / 100);
      for (const device of devices) device.close();
      await child.stop();
      await pool.query("delete from chat.heartbeats"); // So that no round sees off the users of the one before.
      return {
        "MB at the start": before,
        "MB with sockets": after,
        "KB a socket": (1000 * (after - before)) / sockets,
      };
    };

  return {
    method: `${sockets.toLocaleString("en-US")} users connect to one new instance, 50 at a time, and stay silent for ${seconds} s, with each side's default heartbeats. Resident memory, with no forced collection.`,
    arms: { Casebook: arm(casebook), "Socket.IO": arm(socketIo) },
    claims: (median) => [
      atMost(
        "timing",
        "Share of Socket.IO's memory for a socket",
        median("Casebook", "KB a socket") / median("Socket.IO", "KB a socket"),
        0.5,
      ),
    ],
  };
};
