// Messages that the operator and applications send. Concurrent ones share a statement and a commit, and each is
// acknowledged only after it.
import { invalid, Problem } from "@casebook/platform/api";
import { type Db, type Idempotency, idempotently, isRefusal, type Queries } from "@casebook/platform/db";
import { batched } from "@casebook/platform/flow";
import type { Caller, Users } from "@casebook/platform/identity";
import { inArray } from "drizzle-orm";
import { CHANNELS, type NewMessage } from "./api.ts";
import { type Draft, newId, type Post } from "./post.ts";
import type { Schedules } from "./schedules.ts";
import { senders } from "./schema.ts";
import type { Templates } from "./templates.ts";

const MAX_DAYS_AHEAD = 366;

interface Request {
  draft: Draft;
  atMs: number;
  idempotency: Idempotency | undefined;
}

export type Send = (caller: Caller, message: NewMessage, idempotency?: Idempotency) => Promise<string>;

export function sender(db: Db, users: Users, templates: Templates, post: Post, schedules: Schedules): Send {
  /** `write` is one statement, so a batch that Postgres refuses has had no effect. */
  const batchOf = (write: (tx: Queries, requests: Request[]) => Promise<void>) =>
    batched(
      (requests: Request[]) =>
        idempotently(db, requests, (tx, fresh) =>
          write(tx, fresh).then(() => fresh.map(({ draft }) => draft.id)),
        ),
      { blamesAnItem: isRefusal },
    );
  const now = batchOf((tx, requests) =>
    post(
      tx,
      requests.map(({ draft }) => draft),
    ),
  );
  const later = batchOf((tx, requests) => schedules.add(tx, requests));

  const isSender = batched(async (userIds: bigint[]) => {
    const rows = await db.select().from(senders).where(inArray(senders.userId, userIds));
    return userIds.map((userId) => rows.some((row) => row.userId === userId));
  });

  /** Anyone can make a key, so by itself one reaches only its owner. */
  async function authorize({ userId, keyId }: Caller, recipientId: string) {
    if (!keyId) throw new Problem(403, "Only the operator, or an application with an API key, may send.");
    if (userId !== recipientId && !(await isSender(BigInt(userId))))
      throw new Problem(
        403,
        `This key may notify only its owner, until the operator allows the sender ${userId}.`,
      );
  }

  return async (caller, message, idempotency) => {
    const {
      userId,
      kind,
      url,
      subject = "",
      body = "",
      template,
      values = {},
      channels = CHANNELS,
      sendAt,
    } = message;
    if (!caller.operator) await authorize(caller, userId);
    if (!(await users.byId([userId])).has(userId)) throw invalid("userId", "is not a user", 404);
    const atMs = sendAt ? Date.parse(sendAt) : 0;
    if (atMs > Date.now() + MAX_DAYS_AHEAD * 86_400_000)
      throw invalid("sendAt", `must be at most ${MAX_DAYS_AHEAD} days away`);

    const wording = template ? await templates.fill(template, values) : { subject, body };
    const draft = { id: newId(), userId, senderId: caller.userId, kind, url, channels, ...wording };
    return (atMs > Date.now() ? later : now)({ draft, atMs, idempotency });
  };
}
