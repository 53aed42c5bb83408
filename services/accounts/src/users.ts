// Users, their passwords and their phone numbers. A handle keeps the case it was typed in. Its lower case and the
// number are both names, and the primary key of `names` has the last word on who gets one.
import { invalid, Problem } from "@casebook/platform/api";
import { type Db, type IdLease, lockAll, type Queries, transaction } from "@casebook/platform/db";
import { enrol } from "@casebook/platform/identity";
import { and, eq, inArray, like } from "drizzle-orm";
import { OPERATOR_HANDLE, type User } from "./api.ts";
import type { Availability } from "./availability.ts";
import { type HashingQueue, hashPassword, matches } from "./passwords.ts";
import { names, users } from "./schema.ts";
import type { Throttle } from "./throttle.ts";

type Row = typeof users.$inferSelect;

interface Parts {
  db: Db;
  ids: IdLease;
  hashing: HashingQueue;
  throttle: Throttle;
  availability: Availability;
}

const present = ({ id, handle }: Row): User => ({ id: String(id), handle });
/** No handle starts with a plus. */
const phoneOf = (id: bigint) => and(eq(names.userId, id), like(names.name, "+%"));
const taken = (field: string) => invalid(field, "is taken", 409);

export class Users {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async checkHandle(handle: string) {
    const { available, by } = await this.#parts.availability.check(handle.toLowerCase());
    return { available: available && handle.toLowerCase() !== OPERATOR_HANDLE, by };
  }

  async signUp(handle: string, password: string, phone?: string): Promise<User> {
    const { db, ids, hashing } = this.#parts;
    // Only to save a hash.
    if (!(await this.checkHandle(handle)).available) throw taken("handle");
    const row = { handle, passwordHash: await hashing(() => hashPassword(password)), id: await ids.next() };
    await transaction(db, async (tx) => {
      if ((await this.#insert(tx, [row])) === 0) throw taken("handle");
      if (phone) await this.#claimPhone(tx, row.id, phone);
    });
    return present(row);
  }

  /** An unknown handle is refused sooner than a wrong password. That leaks nothing: availability is public. */
  async signIn(handle: string, password: string, address: string): Promise<User> {
    const { hashing, throttle } = this.#parts;
    const [row] = await this.#byHandles([handle]);
    const hash = row?.passwordHash;
    const right =
      hash && (await hashing(() => throttle.guess(handle, address, () => matches(password, hash))));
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
    const rows: Row[] = [];
    for (const handle of handles) rows.push({ id: await this.#parts.ids.next(), handle, passwordHash: null });
    await transaction(this.#parts.db, (tx) => this.#insert(tx, rows));
    return (await this.#byHandles(handles)).map(present);
  }

  async byHandle(handle: string): Promise<User> {
    const [row] = await this.#byHandles([handle]);
    if (!row) throw new Problem(404, "There is no user with this handle.");
    return present(row);
  }

  async byId(id: string): Promise<User & { phone?: string }> {
    const [row] = await this.#parts.db
      .select()
      .from(users)
      .leftJoin(names, phoneOf(BigInt(id)))
      .where(eq(users.id, BigInt(id)));
    if (!row) throw new Problem(404, "This token belongs to no user.");
    return { ...present(row.users), phone: row.names?.name };
  }

  /** If the new number is taken, the old one stays. */
  async setPhone(userId: string, phone: string | undefined): Promise<void> {
    await transaction(this.#parts.db, async (tx) => {
      await lockAll(tx, [`phone of ${userId}`]);
      await tx.delete(names).where(phoneOf(BigInt(userId)));
      if (phone) await this.#claimPhone(tx, BigInt(userId), phone);
    });
  }

  /** In the order asked, leaving out those of no user. */
  async #byHandles(handles: string[]): Promise<Row[]> {
    const asked = handles.map((handle) => handle.toLowerCase());
    const rows = await this.#parts.db
      .select()
      .from(names)
      .innerJoin(users, eq(users.id, names.userId))
      .where(inArray(names.name, asked));
    const byName = new Map(rows.map((row) => [row.names.name, row.users]));
    return asked.flatMap((name) => byName.get(name) ?? []);
  }

  /** Creates those whose handles are free, and returns how many they were. */
  async #insert(tx: Queries, rows: Row[]): Promise<number> {
    const winners = await this.#claim(
      tx,
      rows.map(({ id, handle }) => ({ name: handle.toLowerCase(), userId: id })),
    );
    const added = rows.filter(({ id }) => winners.has(id));
    if (added.length === 0) return 0;
    await tx.insert(users).values(added);
    await enrol(tx, added.map(present));
    return added.length;
  }

  async #claimPhone(tx: Queries, userId: bigint, phone: string): Promise<void> {
    if ((await this.#claim(tx, [{ name: phone, userId }])).size === 0) throw taken("phone");
  }

  /** Returns the users who got their name. Names go in sorted, so that two overlapping calls cannot deadlock. */
  async #claim(tx: Queries, claims: (typeof names.$inferInsert)[]): Promise<Set<bigint>> {
    const sorted = claims.toSorted((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));
    const won = await tx.insert(names).values(sorted).onConflictDoNothing().returning();
    this.#parts.availability.noteTaken(won.map(({ name }) => name));
    return new Set(won.map(({ userId }) => userId));
  }
}
