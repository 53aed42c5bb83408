// "Is this name taken?" Most names that people try are not, and a Bloom filter says so without a query. Every
// "maybe" is confirmed in Postgres. The answer is advice, at most a second old: the primary key has the last word.
import { KeyFilter } from "@casebook/platform/cache";
import { type Db, Journal } from "@casebook/platform/db";
import { batched, every, type Log, type Poller, type Worker, whileWanted } from "@casebook/platform/flow";
import { inArray } from "drizzle-orm";
import { names } from "./schema.ts";

const POLL_MS = 250;
const FRESH_MS = 1000;

export class Availability implements Worker {
  readonly #filter: KeyFilter;
  readonly #journal: Journal;
  readonly #confirm: (name: string) => Promise<boolean>;
  readonly #follower: Poller;
  readonly #builder: Worker;

  constructor(db: Db, log: Log, falsePositiveRate = 0.01) {
    this.#filter = new KeyFilter(db, names.name, falsePositiveRate);
    this.#journal = new Journal(db, names, {
      // A name that is given up stays in the filter, where it costs a query and no more.
      apply: ({ keys }) => this.noteTaken(keys),
      restart: async () => {
        this.#follower.wake();
        this.#filter.discard();
      },
    });
    this.#confirm = batched(async (asked: string[]) => {
      const rows = await db.select({ name: names.name }).from(names).where(inArray(names.name, asked));
      const taken = new Set(rows.map(({ name }) => name));
      return asked.map((name) => taken.has(name));
    });
    this.#follower = whileWanted(POLL_MS, "Following names", log, () => this.#journal.catchUp());
    this.#builder = every(FRESH_MS, "Building the filter of names", log, () => this.#filter.maintain());
  }

  async check(name: string): Promise<{ available: boolean; by: "filter" | "postgres" }> {
    this.#follower.wake();
    if (this.#journal.ageMs < FRESH_MS && !this.#filter.mightContain(name))
      return { available: true, by: "filter" };
    return { available: !(await this.#confirm(name)), by: "postgres" };
  }

  /** Call it after a write, so that this instance does not wait for the journal. */
  noteTaken(taken: string[]): void {
    this.#follower.wake();
    for (const name of taken) this.#filter.add(name);
  }

  async catchUp(): Promise<void> {
    await this.#journal.catchUp();
    await this.#filter.maintain();
  }

  async stop(): Promise<void> {
    this.#filter.discard();
    await Promise.all([this.#follower.stop(), this.#builder.stop()]);
  }
}
