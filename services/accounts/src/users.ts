// Users and their passwords. A handle keeps the case it was typed in, and a unique index on its lower case
// has the last word on who gets it.
import { invalid, Problem } from "@casebook/platform/api";
import { type Db, type IdLease, transaction } from "@casebook/platform/db";
import { type Users as Directory, enrol } from "@casebook/platform/identity";
import { eq, sql } from "drizzle-orm";
import { OPERATOR_HANDLE, type User } from "./api.ts";
import { type HashingQueue, hashPassword, matches } from "./passwords.ts";
import { users } from "./schema.ts";
import type { Throttle } from "./throttle.ts";

const present = ({ id, handle }: typeof users.$inferSelect): User => ({ id: String(id), handle });

export class Users {
  readonly #db: Db;
  readonly #directory: Directory;
  readonly #ids: IdLease;
  readonly #hashing: HashingQueue;
  readonly #throttle: Throttle;

  constructor(db: Db, directory: Directory, ids: IdLease, hashing: HashingQueue, throttle: Throttle) {
    this.#db = db;
    this.#directory = directory;
    this.#ids = ids;
    this.#hashing = hashing;
    this.#throttle = throttle;
  }

  async signUp(handle: string, password: string): Promise<User> {
    const [user] = (await this.isAvailable(handle))
      ? await this.#insert([handle], await this.#hashing(() => hashPassword(password)))
      : [];
    if (!user) throw invalid("handle", "is taken", 409);
    return user;
  }

  /** An unknown handle is refused sooner than a wrong password. That leaks nothing: availability is public. */
  async signIn(handle: string, password: string, address: string): Promise<User> {
    const row = await this.#byHandle(handle);
    const hash = row?.passwordHash;
    const right =
      hash &&
      (await this.#hashing(() => this.#throttle.guess(handle, address, () => matches(password, hash))));
    if (!right) throw new Problem(401, "The handle or the password is wrong.");
    return present(row);
  }

  async findOrCreate(handle: string): Promise<User> {
    const [user] = await this.findOrCreateAll([handle]);
    if (!user) throw new Error("A handle is neither free nor taken");
    return user;
  }

  async findOrCreateAll(handles: string[]): Promise<User[]> {
    if (handles.length === 0) return [];
    // Sorted, so that two overlapping calls cannot deadlock.
    await this.#insert(
      handles.toSorted((a, b) => a.toLowerCase().localeCompare(b.toLowerCase())),
      null,
    );
    const found = await this.#directory.byHandle(handles);
    return handles.flatMap((handle) => found.get(handle) ?? []);
  }

  async byId(id: string): Promise<User> {
    const [row] = await this.#db
      .select()
      .from(users)
      .where(eq(users.id, BigInt(id)));
    if (!row) throw new Problem(404, "This token belongs to no user.");
    return present(row);
  }

  async isAvailable(handle: string): Promise<boolean> {
    return handle.toLowerCase() !== OPERATOR_HANDLE && !(await this.#byHandle(handle));
  }

  async #byHandle(handle: string) {
    const [row] = await this.#db.select().from(users).where(sql`lower(${users.handle}) = lower(${handle})`);
    return row;
  }

  async #insert(handles: string[], passwordHash: string | null): Promise<User[]> {
    const rows: (typeof users.$inferInsert)[] = [];
    for (const handle of handles) rows.push({ id: await this.#ids.next(), handle, passwordHash });
    return transaction(this.#db, async (tx) => {
      const added = (await tx.insert(users).values(rows).onConflictDoNothing().returning()).map(present);
      await enrol(tx, added);
      return added;
    });
  }
}
