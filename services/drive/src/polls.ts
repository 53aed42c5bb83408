// Long polls. A commit wakes those on its own instance at once. For the others, each instance asks Postgres a few
// times a second, in one query, how far the namespaces that it waits on have come.
import type { ServerResponse } from "node:http";
import { unavailable } from "@casebook/platform/api";
import type { Db } from "@casebook/platform/db";
import { type Log, type Poller, type Worker, whileWanted } from "@casebook/platform/flow";
import { sql } from "drizzle-orm";
import { namespaces } from "./schema.ts";

const CHECK_MS = 250;
const MAX_WAITING = 10_000;
const MAX_FOR_A_USER = 100;

interface Waiter {
  position: number;
  wake(): void;
}

export class Polls implements Worker {
  readonly #db: Db;
  readonly #checker: Poller;
  readonly #byNamespace = new Map<string, Set<Waiter>>();
  readonly #byUser = new Map<string, number>();
  #waiting = 0;
  #stopping = false;

  constructor(db: Db, log: Log) {
    this.#db = db;
    this.#checker = whileWanted(CHECK_MS, "Checking for long polls", log, () => this.catchUp());
  }

  /** Resolves once the namespace is past `position`, or the time is up, or the caller has left. */
  async wait(
    { id, userId }: { id: string; userId: string },
    position: number,
    ms: number,
    res: ServerResponse,
  ) {
    if (this.#stopping || res.destroyed) return;
    if (this.#waiting >= MAX_WAITING || (this.#byUser.get(userId) ?? 0) >= MAX_FOR_A_USER)
      throw unavailable("Too many long polls are waiting.");
    const waiters = this.#byNamespace.get(id) ?? new Set();
    const waiter = { position, wake() {} };
    const woken = new Promise<void>((resolve) => (waiter.wake = resolve));
    const timer = setTimeout(waiter.wake, ms);
    res.once("close", waiter.wake);
    this.#byNamespace.set(id, waiters.add(waiter));
    this.#count(userId, 1);
    this.#checker.wake();

    await woken;
    clearTimeout(timer);
    this.#count(userId, -1);
    waiters.delete(waiter);
    if (waiters.size === 0) this.#byNamespace.delete(id);
  }

  readonly tell = (namespaceId: string, position: number): void => {
    for (const waiter of this.#byNamespace.get(namespaceId) ?? [])
      if (waiter.position < position) waiter.wake();
  };

  async catchUp(): Promise<void> {
    if (this.#byNamespace.size === 0) return;
    this.#checker.wake();
    const { rows } = await this.#db.execute<{ id: string; position: number }>(sql`
      select id::text, position::float8 from ${namespaces} where id = any(${sql.param([...this.#byNamespace.keys()])})`);
    for (const { id, position } of rows) this.tell(id, position);
  }

  /** Answers every poll now. Their clients ask again, of another instance. */
  async handOver(): Promise<void> {
    this.#stopping = true;
    for (const id of this.#byNamespace.keys()) this.tell(id, Number.POSITIVE_INFINITY);
  }

  stop(): Promise<void> {
    return this.#checker.stop();
  }

  #count(userId: string, change: number): void {
    const count = (this.#byUser.get(userId) ?? 0) + change;
    if (count > 0) this.#byUser.set(userId, count);
    else this.#byUser.delete(userId);
    this.#waiting += change;
  }
}
