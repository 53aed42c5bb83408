// Background work on a timer. Runs never overlap, and a failure never ends the loop.
import { type Log, logOutages } from "./log.ts";

export interface Worker {
  /** Resolves once the work in hand is finished. */
  stop(): Promise<void>;
  /** Resolves once everything that happened before the call has been dealt with. */
  catchUp?(): Promise<void>;
}

const MAX_ALIGNED_MS = 1000;

/**
 * Short intervals end on the ticks of one clock, so that a process wakes once for all that is due: waking costs an
 * idle one more than the work does. A run is always followed by a rest of at least a tenth of the interval.
 */
function restMs(intervalMs: number): number {
  if (intervalMs <= 0 || intervalMs > MAX_ALIGNED_MS) return intervalMs;
  const untilTick = intervalMs - (performance.now() % intervalMs);
  return Math.ceil(untilTick < intervalMs / 10 ? untilTick + intervalMs : untilTick);
}

/** The first run comes after one interval. */
export function every(intervalMs: number, name: string, log: Log, task: () => Promise<unknown>): Worker {
  const watched = logOutages(name, log);
  let stopped = false;
  let running = Promise.resolve();

  const runAfter = (ms: number) =>
    setTimeout(() => {
      running = run();
    }, ms);
  let timer = runAfter(intervalMs);

  async function run() {
    await watched(task).catch(() => {});
    if (!stopped) timer = runAfter(restMs(intervalMs));
  }

  return {
    stop() {
      stopped = true;
      clearTimeout(timer);
      return running;
    },
  };
}
