// Many nodes in one process, on a clock that jumps from one event to the next. Every choice comes from one seed, and
// nothing else is let in, so a run that fails can be run again exactly.
import { seededRandom } from "@casebook/hashing";
import { Heap } from "@casebook/heap";
import type { Host, Receiver } from "./host.ts";

export interface Weather {
  /** The shares of messages that are lost, sent twice, or held up for as much as `longDelayMs`. */
  loss: number;
  repeats: number;
  stragglers: number;
  /** The share of messages to a dead node whose sender is told so. */
  refusals?: number;
  /** Each message takes between half and all of this, so even in calm weather one can overtake another. */
  delayMs: number;
  longDelayMs: number;
}

export const CALM: Weather = { loss: 0, repeats: 0, stragglers: 0, delayMs: 1, longDelayMs: 0 };
const EPOCH_MS = Date.UTC(2030, 0);

interface Event {
  atMs: number;
  order: number;
  run: (() => void) | undefined;
}

/** One life of a node. After a crash its timers never fire and it hears nothing, so its code simply stops. */
interface Life {
  receivers: Map<string, Receiver<unknown>>;
}

export class Simulator {
  readonly random: () => number;
  weather = CALM;
  /** How far each node's wall clock is off. */
  readonly skewMs = new Map<string, number>();
  /** Whether a message that arrives now gets through. */
  connects: (from: string, to: string) => boolean = () => true;
  /** Called with each message as it is sent, and after each event. */
  onSend: ((channel: string, message: unknown) => void) | undefined;
  onStep: (() => void) | undefined;
  elapsedMs = 0;
  steps = 0;
  readonly #events = new Heap<Event>((a, b) => a.atMs - b.atMs || a.order - b.order);
  readonly #lives = new Map<string, Life>();
  #scheduled = 0;
  readonly #faults: unknown[] = [];

  constructor(seed: number) {
    this.random = seededRandom(seed);
  }

  pick<Item>(items: readonly Item[]): Item {
    const item = items[Math.floor(this.random() * items.length)];
    if (item === undefined) throw new RangeError("There is nothing to pick from");
    return item;
  }

  after(ms: number, run: () => void): () => void {
    const event: Event = { atMs: this.elapsedMs + ms, order: this.#scheduled++, run };
    this.#events.push(event);
    return () => {
      event.run = undefined;
    };
  }

  /** Gives a node a new life, which ends any that it had. */
  boot(name: string): Host {
    const life: Life = { receivers: new Map() };
    this.#lives.set(name, life);
    const isAlive = () => this.#lives.get(name) === life;
    return {
      name,
      random: this.random,
      nowMs: () => EPOCH_MS + Math.floor(this.elapsedMs + (this.skewMs.get(name) ?? 0)),
      after: (ms, run) => this.after(ms, () => isAlive() && run()),
      send: (to, channel, message) => isAlive() && this.#send(name, to, channel, message),
      listen: (channel, receiver) => life.receivers.set(channel, receiver),
      report: (error) => this.#faults.push(error),
    };
  }

  crash(name: string): void {
    this.#lives.delete(name);
  }

  /** Runs until `work` has ended, and gives its result. Throws any fault that a node reports. */
  async run<Result>(work: Promise<Result>, limitMs = 3_600_000): Promise<Result> {
    const deadlineMs = this.elapsedMs + limitMs;
    let hasEnded = false;
    const end = () => (hasEnded = true);
    work.then(end, end);
    for (;;) {
      // Whatever the last event has set off runs to its next wait before the clock moves.
      await new Promise(setImmediate);
      if (this.#faults.length > 0) throw this.#faults.shift();
      this.onStep?.();
      if (hasEnded) return work;

      let event = this.#events.pop();
      while (event && !event.run) event = this.#events.pop();
      if (!event || event.atMs > deadlineMs) throw new Error(`Nothing came of ${limitMs} ms of waiting`);
      this.elapsedMs = event.atMs;
      this.steps++;
      event.run?.();
    }
  }

  runFor(ms: number): Promise<void> {
    return this.run(new Promise((wake) => this.after(ms, wake)), ms + 1);
  }

  /** Runs until the condition holds, which is tested every so often. */
  runUntil(holds: () => boolean, everyMs: number, limitMs?: number): Promise<void> {
    const held = new Promise<void>((wake) => {
      const test = () => (holds() ? wake() : this.after(everyMs, test));
      test();
    });
    return this.run(held, limitMs);
  }

  #send(from: string, to: string, channel: string, message: unknown): boolean {
    this.onSend?.(channel, message);
    const { loss, repeats, stragglers, delayMs, longDelayMs } = this.weather;
    const dice = this.random();
    if (dice < (this.weather.refusals ?? 0) && !this.#lives.has(to)) return false;
    for (let copies = dice < loss ? 0 : dice < loss + repeats ? 2 : 1; copies > 0; copies--) {
      const tookMs =
        this.random() < stragglers ? this.random() * longDelayMs : (delayMs * (1 + this.random())) / 2;
      this.after(tookMs, () => {
        if (this.connects(from, to)) this.#lives.get(to)?.receivers.get(channel)?.receive(from, message);
      });
    }
    return true;
  }
}
