// Reading what was sent: a user's inbox, and a message's deliveries. A message is for its recipient, its sender and the
// operator. To anyone else it looks like one that does not exist, and no one is shown an address.
import { Problem, toPage } from "@casebook/platform/api";
import type { Db } from "@casebook/platform/db";
import type { Caller } from "@casebook/platform/identity";
import { and, desc, eq, isNotNull, sql } from "drizzle-orm";
import type { Delivery, Message, Step } from "./api.ts";
import { deliveries, messages, schedules } from "./schema.ts";

type Row = typeof messages.$inferSelect;
export type Reaction = "opened" | "clicked";

const NO_SUCH_MESSAGE = new Problem(404, "You have no such message.");
const inInbox = isNotNull(messages.seq);
const contentOf = ({ id, kind, subject, body, url }: Row) => ({ id, kind, subject, body, url });

export class Messages {
  readonly #db: Db;

  constructor(db: Db) {
    this.#db = db;
  }

  async inbox(userId: string, { limit, cursor }: { limit: number; cursor?: string }) {
    const rows = await this.#db
      .select()
      .from(messages)
      .where(and(eq(messages.userId, BigInt(userId)), cursor ? sql`${messages.seq} < ${cursor}` : inInbox))
      .orderBy(desc(messages.seq))
      .limit(limit + 1);
    const items = rows.map((row) => ({
      ...contentOf(row),
      seq: row.seq ?? 0,
      sentAt: row.sentAt.toISOString(),
      opened: row.openedAt !== null,
    }));
    return toPage(items, limit, ({ seq }) => String(seq));
  }

  async mark(userId: string, id: string, reaction: Reaction): Promise<void> {
    const clickedAt = reaction === "clicked" ? sql`coalesce(clicked_at, now())` : undefined;
    const { rowCount } = await this.#db
      .update(messages)
      .set({ openedAt: sql`coalesce(opened_at, now())`, clickedAt })
      .where(and(eq(messages.id, id), eq(messages.userId, BigInt(userId)), inInbox));
    if (!rowCount) throw NO_SUCH_MESSAGE;
  }

  /** The schedule is read first, as a message only ever moves from there. Its recipient learns nothing of it yet. */
  async get({ userId, operator }: Caller, id: string): Promise<Message> {
    const [scheduled] = await this.#db.select().from(schedules).where(eq(schedules.id, id));
    if (scheduled && (operator || scheduled.draft.senderId === userId)) {
      const { senderId: _, channels: __, url = null, ...content } = scheduled.draft;
      return { ...content, url, sendAt: scheduled.sendAt.toISOString(), deliveries: [] };
    }
    const [row] = await this.#db
      .select()
      .from(messages)
      .where(and(eq(messages.id, id), inInbox));
    if (!row || !(operator || [row.userId, row.senderId].includes(BigInt(userId)))) throw NO_SUCH_MESSAGE;
    const sent = await this.#db
      .select()
      .from(deliveries)
      .where(eq(deliveries.messageId, id))
      .orderBy(deliveries.contactId);
    return {
      ...contentOf(row),
      userId: String(row.userId),
      sendAt: row.sentAt.toISOString(),
      deliveries: deliveriesOf(row, sent),
    };
  }

  async cancel(caller: Caller, id: string): Promise<void> {
    const isTheirs = caller.operator ? undefined : sql`draft->>'senderId' = ${caller.userId}`;
    const { rowCount } = await this.#db.delete(schedules).where(and(eq(schedules.id, id), isTheirs));
    if (rowCount) return;
    await this.get(caller, id);
    throw new Problem(409, "This message has been sent.");
  }

  /** Notes the first of each reaction to a delivery. Returns its message's URL. */
  async track(deliveryId: string, event: Reaction): Promise<string | null | undefined> {
    const step: Step = { event, at: new Date().toISOString() };
    const { rows } = await this.#db.execute<{ url: string | null }>(sql`
      with noted as (
        update ${deliveries} set history = history || ${JSON.stringify([step])}::jsonb
        where id = ${deliveryId} and not history @> ${JSON.stringify([{ event }])}::jsonb)
      select url from ${messages} where id = (select message_id from ${deliveries} where id = ${deliveryId})`);
    return rows[0]?.url;
  }
}

/** What was decided as the message was posted is not stored, as it follows from the rows that were made. */
function deliveriesOf(message: Row, rows: (typeof deliveries.$inferSelect)[]): Delivery[] {
  const step = (event: Step["event"], at: Date | null, detail?: string): Step[] =>
    at ? [{ event, at: at.toISOString(), detail }] : [];
  const { sentAt, openedAt, clickedAt, channels } = message;
  const inbox = [step("accepted", sentAt), step("opened", openedAt), step("clicked", clickedAt)].flat();
  const unreached = [...new Set(channels)].filter((channel) => !rows.some((row) => row.channel === channel));
  return [
    { id: null, channel: "inbox", state: "accepted", history: inbox },
    ...rows.map(({ id, channel, state, history }) => {
      const isHeldBack = state === "skipped" && history.length === 0;
      const first = isHeldBack ? step("skipped", sentAt, "rate limit") : step("queued", sentAt);
      return { id, channel, state, history: [...first, ...history] };
    }),
    ...unreached.map(
      (channel): Delivery => ({
        id: null,
        channel,
        state: "skipped",
        history: step("skipped", sentAt, "no address"),
      }),
    ),
  ];
}
