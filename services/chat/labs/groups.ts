// An inbox for each member makes a send cost as much as the group is large. Reading the log makes it cost one
// row, and every sync then pays for each such group that its user is in, whether or not anything happened there.
import assert from "node:assert/strict";
import { transaction } from "@casebook/platform/db";
import { atLeast, atMost, concurrently, type Experiment, scratchDatabase } from "@casebook/platform/lab";
import { sql } from "drizzle-orm";
import { chat } from "../src/index.ts";
import { conversations, entries, pointers } from "../src/schema.ts";
import { Sync } from "../src/sync.ts";
import { Writer } from "../src/writer.ts";

const DESIGNS = { inboxes: Number.POSITIVE_INFINITY, log: 0 };

export const groups: Experiment = async (setup) => {
  const [sizes, messages, polls] = setup.quick ? [[10, 1000], 3, 20] : [[2, 10, 100, 1000, 10_000], 20, 500];
  const readersGroups = setup.quick ? 20 : 100;
  const { db } = await scratchDatabase(setup, chat);
  const sync = new Sync(db);
  const rowCount = async () => (await db.$count(entries)) + (await db.$count(pointers));
  let ids = 0;
  const newId = () => String(++ids);

  async function arm(maxSmall: number, size: number) {
    // No one is told of missed messages, which would cost both designs alike.
    const writer = new Writer(db, { async add() {} }, () => {}, maxSmall);
    const userId = newId();
    async function start(others: number) {
      const id = newId();
      await transaction(db, async (tx) => {
        await tx.insert(conversations).values({ id: BigInt(id), ownerId: BigInt(userId) });
        await writer.found(tx, id, userId, [userId, ...Array.from({ length: others }, newId)]);
      });
      return id;
    }
    await concurrently(readersGroups - 1, 1, () => start(1));
    const conversationId = await start(size - 1);

    return async () => {
      const [from, before] = [await sync.cursorAt(userId, "now"), await rowCount()];
      // One at a time, or several messages would share a pointer.
      const sending = await concurrently(messages, 1, () =>
        writer.write({ type: "send", conversationId, userId, clientId: newId(), text: "Hello, everyone" }),
      );
      const rows = (await rowCount()) - before;
      const { items, cursor } = await sync.read(userId, from, 100);
      assert.equal(items.length, messages);
      const polling = await concurrently(polls, 1, () => sync.read(userId, cursor, 100));
      return {
        "rows a message": rows / messages,
        "ms a send": (1000 * sending) / messages,
        "ms an empty sync": (1000 * polling) / polls,
        "places in the cursor": 1 + cursor.followed.length,
      };
    };
  }

  const arms: Record<string, Awaited<ReturnType<typeof arm>>> = {};
  for (const size of sizes)
    for (const [design, maxSmall] of Object.entries(DESIGNS))
      arms[`${design}, ${size}`] = await arm(maxSmall, size);
  await db.execute(sql`analyze`);

  return {
    method: `${messages} messages, one at a time, to a group of each size. The member who syncs is in ${readersGroups} groups of the same design.`,
    arms,
    claims: (median) => [
      atLeast("count", "Rows a message for 1,000 inboxes", median("inboxes, 1000", "rows a message"), 1000),
      atMost("count", "Rows a message for a log of 1,000", median("log, 1000", "rows a message"), 1),
      atMost("count", "Places in a cursor with inboxes", median("inboxes, 10", "places in the cursor"), 1),
      atLeast(
        "timing",
        "A send to 1,000 inboxes, in sends to a log",
        median("inboxes, 1000", "ms a send") / median("log, 1000", "ms a send"),
        3,
      ),
    ],
  };
};
