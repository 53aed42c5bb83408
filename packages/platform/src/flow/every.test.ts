import { expect, onTestFinished, test, vi } from "vitest";
import { every } from "./every.ts";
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
