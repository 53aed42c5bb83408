// This process, as the protocols see it: the real counterpart of a simulated node.
import { Problem } from "@casebook/platform/api";
import type { Log } from "@casebook/platform/flow";
import type { Host, Receiver } from "@casebook/simulation";
import type { Links } from "./links.ts";

/** Messages on such a channel are the operator's, and cross a cut. */
export const CONTROL = "control.";

export class RealHost implements Host {
  readonly name: string;
  readonly nowMs = Date.now;
  readonly random = Math.random;
  readonly #links: Links;
  readonly #log: Log;
  readonly #receivers = new Map<string, Receiver<unknown>>();
  #isolatedUntilMs = 0;
  #reportedAtMs = Number.NEGATIVE_INFINITY;
  #hasStopped = false;

  constructor(name: string, links: Links, log: Log) {
    this.name = name;
    this.#links = links;
    this.#log = log;
    links.onLetter = (from, [channel, message]) => {
      try {
        if (!this.#hasStopped && this.#passes(channel)) this.#receivers.get(channel)?.receive(from, message);
      } catch (error) {
        this.report(error);
      }
    };
  }

  get isIsolated(): boolean {
    return this.#isolatedUntilMs > 0 && this.#isolatedUntilMs > performance.now();
  }

  /** As in a real partition, nobody is told: messages just stop arriving. */
  isolateFor(seconds: number): void {
    this.#isolatedUntilMs = seconds && performance.now() + 1000 * seconds;
  }

  after(ms: number, run: () => void): () => void {
    const runIfAlive = () => this.#hasStopped || run();
    if (ms > 0) {
      const timer = setTimeout(runIfAlive, ms).unref();
      return () => clearTimeout(timer);
    }
    const immediate = setImmediate(runIfAlive);
    return () => clearImmediate(immediate);
  }

  send(to: string, channel: string, message: unknown): boolean {
    return this.#passes(channel) ? this.#links.send(to, channel, message) : true;
  }

  listen(channel: string, receiver: Receiver<unknown>): void {
    this.#receivers.set(channel, receiver);
  }

  /** A failed disk fails every write, and one line a second says as much. A Problem is the caller's to hear of. */
  readonly report = (err: unknown): void => {
    if (this.#hasStopped || err instanceof Problem || performance.now() < this.#reportedAtMs + 1000) return;
    this.#reportedAtMs = performance.now();
    this.#log.error({ err }, "The store met a fault");
  };

  stop(): void {
    this.#hasStopped = true;
  }

  #passes(channel: string): boolean {
    return !this.isIsolated || channel.startsWith(CONTROL);
  }
}
