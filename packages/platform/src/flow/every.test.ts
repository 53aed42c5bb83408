import { expect, onTestFinished, test, vi } from "vitest";
import { every, whileWanted } from "./every.ts";
import { createLog } from "./log.ts";

test("short intervals that began apart come to share their wake-ups, and keep their pace", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const runsOf = (intervalMs) => {
    const times = [];
    const worker = every(intervalMs, "Noting", createLog("test"), async () => times.push(performance.now()));
    onTestFinished(worker.stop);
    return times;
  };
  await vi.advanceTimersByTimeAsync(30);
  const often = runsOf(250);
  await vi.advanceTimersByTimeAsync(70);
  const seldom = runsOf(500);
  await vi.advanceTimersByTimeAsync(1400);
  expect(often).toEqual([280, 500, 750, 1000, 1250, 1500]);
  expect(seldom).toEqual([600, 1000, 1500]);
});

test("a poller rests when nobody wants it, runs at once when woken, and keeps its pace while it fails", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const seconds = [];
  let isFailing = false;
  const poller = whileWanted(1000, "Noting", createLog("test", "silent"), async () => {
    seconds.push(performance.now() / 1000);
    if (isFailing) throw new Error("An outage");
  });
  onTestFinished(poller.stop);
  await vi.advanceTimersByTimeAsync(17_500);
  expect(seconds.splice(0)).toEqual([1, 2, 3, 4, 5, 10, 15]);
  isFailing = true;
  poller.wake();
  await vi.advanceTimersByTimeAsync(7000);
  expect(seconds).toEqual([17.5, 18, 19, 20, 21, 22, 23, 24]);
});
