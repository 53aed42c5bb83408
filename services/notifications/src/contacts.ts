// Where a user can be reached. An email address or a phone number gets nothing but a code until its user has typed
// that code back. Codes are few and so are guesses, so no one can flood an address or take it by trying.
import { randomInt } from "node:crypto";
import { invalid, Problem } from "@casebook/platform/api";
import { afterCommit, type Db, lockAll, type Queries, transaction } from "@casebook/platform/db";
import { and, eq, gt, ne, type SQL, sql } from "drizzle-orm";
import type { Channel, Contact, NewContact } from "./api.ts";
import { type Announce, newId } from "./post.ts";
import { codes, contacts, deliveries, messages } from "./schema.ts";
import { checkSubscription } from "./subscriptions.ts";

const MAX_CONTACTS = 20;
const MAX_GUESSES = 5;
const CODES_AN_HOUR = { forUser: 10, forAddress: 5 };

type Row = typeof contacts.$inferSelect;

const NO_SUCH_CONTACT = new Problem(404, "You have no such contact.");
const ownedBy = (userId: string) => eq(contacts.userId, BigInt(userId));

export class Contacts {
  readonly #db: Db;
  readonly #sandboxed: Channel[];
  readonly #announce: Announce;

  constructor(db: Db, sandboxed: Channel[], announce: Announce) {
    this.#db = db;
    this.#sandboxed = sandboxed;
    this.#announce = announce;
  }

  async list(userId: string): Promise<Contact[]> {
    const rows = await this.#db.select().from(contacts).where(ownedBy(userId)).orderBy(contacts.id);
    return rows.map((row) => this.#present(row));
  }

  add(userId: string, wanted: NewContact): Promise<Contact> {
    const { channel } = wanted;
    const sandboxed = this.#sandboxed.includes(channel);
    // A subscription needs no code: only the browser that made it can read what is sent there.
    const { address, keys } =
      channel === "push" ? checkSubscription(wanted.subscription, sandboxed) : { ...wanted, keys: null };

    return transaction(this.#db, async (tx) => {
      await lockAll(tx, [`contacts of ${userId}`, `codes for ${address}`]);
      await tx
        .delete(contacts)
        .where(and(ownedBy(userId), eq(contacts.address, address), ne(contacts.sandboxed, sandboxed)));
      const [row] = await tx
        .insert(contacts)
        .values({ userId: BigInt(userId), channel, address, keys, sandboxed, verified: channel === "push" })
        .onConflictDoUpdate({ target: [contacts.userId, contacts.address], set: { keys } })
        .returning();
      if (!row || (await tx.$count(contacts, ownedBy(userId))) > MAX_CONTACTS)
        throw new Problem(409, `You have ${MAX_CONTACTS} contacts already: remove one first.`);
      if (!row.verified) await this.#sendCode(tx, row);
      return this.#present(row);
    });
  }

  /** Only the latest code counts. A guess is used up by the statement that checks it, so guesses cannot race. */
  async verify(userId: string, id: string, code: string): Promise<void> {
    const contact = (await this.list(userId)).find((contact) => contact.id === id);
    if (!contact) throw NO_SUCH_CONTACT;
    if (contact.verified) return;
    const { rows } = await this.#db.execute<{ is_right: boolean }>(sql`
      with guess as (
        update ${codes} set guesses = guesses + 1
        where id = (select max(id) from ${codes} where user_id = ${userId} and contact_id = ${id})
          and guesses < ${MAX_GUESSES} and expires_at > now()
        returning code = ${code} as is_right),
      proved as (update ${contacts} set verified = true from guess where id = ${id} and is_right)
      select is_right from guess`);
    if (!rows[0])
      throw invalid("code", "has expired, or was guessed too often: add the address again for a new one");
    if (!rows[0].is_right) throw invalid("code", "is not the one that was sent");
  }

  async remove(userId: string, id: string): Promise<void> {
    const { rowCount } = await this.#db
      .delete(contacts)
      .where(and(ownedBy(userId), eq(contacts.id, BigInt(id))));
    if (!rowCount) throw NO_SUCH_CONTACT;
  }

  async #sendCode(tx: Queries, { id: contactId, userId, channel, address }: Row): Promise<void> {
    const sent = (whose: SQL) => tx.$count(codes, and(whose, gt(codes.expiresAt, sql`now()`)));
    const [toUser, toAddress] = [
      await sent(eq(codes.userId, userId)),
      await sent(eq(codes.address, address)),
    ];
    if (toUser >= CODES_AN_HOUR.forUser || toAddress >= CODES_AN_HOUR.forAddress)
      throw new Problem(429, "Too many codes were asked for in the last hour.", { retryAfterSeconds: 3600 });

    const [code, messageId] = [String(randomInt(1e6)).padStart(6, "0"), newId()];
    const body = `Your code is ${code}. It works for an hour. If you did not ask for it, ignore this message.`;
    await tx.insert(codes).values({ contactId, userId, address, code });
    await tx.insert(messages).values({
      id: messageId,
      userId,
      kind: "verification",
      subject: "Confirm this address",
      body,
      channels: [channel],
    });
    await tx
      .insert(deliveries)
      .values({ id: newId(), messageId, userId, contactId, channel, dueAt: sql`now()` });
    afterCommit(tx, () => this.#announce(channel, 1));
  }

  #present({ id, channel, address, verified, sandboxed }: Row): Contact {
    return {
      id: String(id),
      channel,
      address,
      verified: verified && sandboxed === this.#sandboxed.includes(channel),
    };
  }
}
