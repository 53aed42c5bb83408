// Two ways to keep timers. A heap sorts them exactly, at log n comparisons each. A wheel only sorts them into ticks,
// and a timer moves once for each level, however many there are.
import assert from "node:assert/strict";
import { Heap } from "@casebook/heap";
import { atLeast, atMost, type Experiment, seededRandom } from "@casebook/platform/lab";
import { TimingWheel } from "@casebook/timers";
import { TICK_MS } from "../src/alarms.ts";

const SPAN_MS = 3_600_000;

type Timers = Pick<TimingWheel<number>, "add" | "advance">;

function heapOfTimers(times: Float64Array): Timers {
  const heap = new Heap<number>((a, b) => (times[a] ?? 0) - (times[b] ?? 0));
  return {
    add: (_atMs, timer) => heap.push(timer),
    advance(nowMs) {
      const due: number[] = [];
      while ((times[heap.peek() ?? -1] ?? Number.NaN) <= nowMs) due.push(heap.pop() ?? -1);
      return due;
    },
  };
}

export const timers: Experiment = async ({ quick }) => {
  const count = quick ? 100_000 : 1_000_000;
  const random = seededRandom(1);
  const times = Float64Array.from({ length: count }, () => random() * SPAN_MS);

  const arm = (make: () => Timers) => async () => {
    const kept = make();
    const began = performance.now();
    for (let timer = 0; timer < count; timer++) kept.add(times[timer] ?? 0, timer);
    const added = performance.now();
    let [fired, early, latestMs] = [0, 0, 0];
    for (let nowMs = 0; nowMs <= SPAN_MS; nowMs += TICK_MS) {
      for (const timer of kept.advance(nowMs)) {
        const lateMs = nowMs - (times[timer] ?? 0);
        fired++;
        early += Number(lateMs < 0);
        latestMs = Math.max(latestMs, lateMs);
      }
    }
    const ended = performance.now();
    assert.equal(fired, count);
    const nsEach = (ms: number) => (ms * 1e6) / count;
    return {
      "ns to add": nsEach(added - began),
      "ns to fire": nsEach(ended - added),
      early,
      "latest ms": latestMs,
    };
  };

  return {
    method: `${count.toLocaleString("en-US")} timers at random times within an hour, and a made-up clock that ticks every ${TICK_MS} ms.`,
    arms: { wheel: arm(() => new TimingWheel(TICK_MS, 0)), heap: arm(() => heapOfTimers(times)) },
    claims(median) {
      const cost = (arm: string) => median(arm, "ns to add") + median(arm, "ns to fire");
      return [
        atMost("count", "Timers that the wheel fired early", median("wheel", "early"), 0),
        atMost("count", "Most ms that it was late", median("wheel", "latest ms"), TICK_MS),
        atLeast("timing", "The heap's time over the wheel's", cost("heap") / cost("wheel"), 2),
      ];
    },
  };
};
