// Background work on a timer. Runs never overlap, and a failure never ends the loop.
import { type Log, logOutages } from "./log.ts";

export interface Worker {
  /** Resolves once the work in hand is finished. */
  stop(): Promise<void>;
  /** Resolves once everything that happened before the call has been dealt with. */
  catchUp?(): Promise<void>;
}

export interface Poller extends Worker {
  /** Says that the work is wanted. It costs next to nothing, and ends a rest at once. */
  wake(): void;
}

/** A poller that has not been woken for this long runs only this often. */
const RESTING_MS = 5000;

/**
 * Short intervals end on the ticks of one clock, so that a process wakes once for all that is due: waking costs an
 * idle one more than the work does. A run is always followed by a rest of at least a tenth of the interval.
 */
function restMs(intervalMs: number): number {
  if (intervalMs <= 0 || intervalMs > RESTING_MS) return intervalMs;
  const untilTick = intervalMs - (performance.now() % intervalMs);
  return Math.ceil(untilTick < intervalMs / 10 ? untilTick + intervalMs : untilTick);
}

type Task = () => Promise<unknown>;

/** The first run comes after one interval. */
export const every = (intervalMs: number, name: string, log: Log, task: Task): Worker =>
  repeat(intervalMs, Number.POSITIVE_INFINITY, logOutages(name, log), task);

/**
 * Like `every` while it is being woken or is failing, and otherwise at rest, so that an idle service costs little.
 * Whoever reads what it maintains must wake it, and check how old that is.
 */
export const whileWanted = (intervalMs: number, name: string, log: Log, task: Task): Poller =>
  repeat(intervalMs, RESTING_MS / intervalMs, logOutages(name, log), task);

function repeat(intervalMs: number, runsAwake: number, watched: (task: Task) => unknown, task: Task): Poller {
  let stopped = false;
  let isResting = false;
  let runsSinceWoken = 0;
  let running = Promise.resolve();

  const runAfter = (ms: number) =>
    setTimeout(() => {
      running = run();
    }, ms);
  let timer = runAfter(intervalMs);

  async function run() {
    isResting = false;
    runsSinceWoken++;
    try {
      await watched(task);
    } catch {
      runsSinceWoken = 0;
    }
    if (stopped) return;
    isResting = runsSinceWoken >= runsAwake;
    timer = runAfter(restMs(isResting ? RESTING_MS : intervalMs));
  }

  return {
    wake() {
      runsSinceWoken = 0;
      if (!isResting || stopped) return;
      isResting = false;
      clearTimeout(timer);
      timer = runAfter(0);
    },
    stop() {
      stopped = true;
      clearTimeout(timer);
      return running;
    },
  };
}
