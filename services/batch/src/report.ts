// What a job says on standard error: progress now and then, warnings once each, and with --explain, what it does.

const PROGRESS_MS = 5000;

/** Not `toLocaleString`, whose tables would take half of the smallest budget. */
export const mebibytes = (bytes: number) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

export class Report {
  /** How many times the data, or what had been kept of it, was read. */
  passes = 0;
  readonly #say: (message: string) => void;
  readonly #explains: boolean;
  readonly #warned = new Set<string>();
  #saidAtMs = performance.now();

  constructor(say: (message: string) => void, explains = false) {
    this.#say = say;
    this.#explains = explains;
  }

  progress(message: () => string): void {
    if (performance.now() - this.#saidAtMs < PROGRESS_MS) return;
    this.#saidAtMs = performance.now();
    this.#say(message());
  }

  readonly warn = (message: string): void => {
    if (!this.#warned.has(message)) this.#say(message);
    this.#warned.add(message);
  };

  explain(message: () => string): void {
    if (this.#explains) this.#say(message());
  }

  /** Call it after one pass or several, with what they did. */
  pass(what: string, count = 1): void {
    if (count === 0) return;
    const first = this.passes + 1;
    this.passes += count;
    this.explain(() => `${count > 1 ? `Passes ${first} to ${this.passes}` : `Pass ${first}`}: ${what}`);
  }
}

export const mostPasses = (results: { passes: number }[]) =>
  Math.max(0, ...results.map(({ passes }) => passes));
