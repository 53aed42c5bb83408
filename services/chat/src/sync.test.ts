// The writer and the streams with the worst messenger between them: hints are lost, repeated and reordered.
// Groups turn large at four members here, so members come and go on both sides of that line.
import { migrate, transaction } from "@casebook/platform/db";
import { Teardown, until } from "@casebook/platform/flow";
import { log, sandbox } from "@casebook/platform/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Cursor } from "./cursor.ts";
import { Hub } from "./hub.ts";
import { chat } from "./index.ts";
import { dueTo, logOf } from "./model.ts";
import { conversations } from "./schema.ts";
import { Sync } from "./sync.ts";
import { Writer } from "./writer.ts";

const { db, env } = await sandbox();
await migrate(env.DATABASE_URL, chat);
const sync = new Sync(db);
const noRedis = { options: {}, on() {}, async publish() {}, async subscribe() {} };
let ids = 0;

const step = fc.record({
  type: fc.constantFrom("send", "send", "send", "join", "join", "leave", "edit", "read"),
  group: fc.nat(1),
  who: fc.nat(4),
});
const round = fc.record({
  steps: fc.array(step, { minLength: 1, maxLength: 8 }),
  heard: fc.array(fc.nat(7), { maxLength: 8 }),
});

test("whatever becomes of the hints, every device gets just what is due to its user", async () => {
  const ways = { live: 0, fetched: 0 };
  const property = fc.asyncProperty(fc.array(round, { minLength: 8, maxLength: 12 }), (rounds) =>
    Teardown.after(async (defer) => {
      const hub = new Hub(db, sync, noRedis, noRedis, log);
      defer(() => hub.stop());
      const hints = [];
      const writer = new Writer(db, { async add() {} }, (committed) => hints.push(...committed), 3);
      const users = Array.from({ length: 5 }, () => String(++ids));
      const [owner] = users;
      const groups = [String(++ids), String(++ids)];
      for (const id of groups) {
        await transaction(db, async (tx) => {
          await tx.insert(conversations).values({ id, ownerId: owner });
          await writer.found(tx, id, owner, users.slice(0, 2));
        });
      }

      function connect(userId, limit) {
        const entries = [];
        const take = (json) => entries.push(...JSON.parse(`[${json}]`)) > -1;
        const stream = hub.open(
          { userId, limit, takePage: take, takeLive: take, end: expect.fail },
          new Cursor(),
        );
        return { userId, entries, stream };
      }
      const devices = users.map((userId) => connect(userId, 100));
      for (const { steps, heard } of rounds) {
        const commands = steps.map(({ type, group, who }) => {
          const conversationId = groups[group];
          return type === "join" || type === "leave"
            ? { type, conversationId, userId: owner, members: [users[who || 1]] }
            : { type, conversationId, userId: users[who], seq: 1, text: "text", clientId: String(++ids) };
        });
        for (const { reason } of await Promise.allSettled(commands.map(writer.write)))
          expect([undefined, 403, 404]).toContain(reason && (reason.status ?? reason));
        const recent = hints.slice(-8);
        hub.tell({ hints: heard.length < 4 ? recent : heard.flatMap((n) => recent[n] ?? []) });
      }
      devices.push(...users.map((userId, i) => connect(userId, i + 1)));

      const written = hints.flatMap((hint) => hint.entries);
      const ends = await Promise.all(users.map((userId) => sync.cursorAt(userId, "now")));
      const places = (cursor) => String(String(cursor).split("_").sort());
      await hub.catchUp();
      await until("the devices", () =>
        devices.every(({ stream }, i) => places(stream.cursor) === places(ends[i % 5])),
      );
      for (const { userId, entries } of devices) {
        for (const id of groups) expect(logOf(entries, id)).toEqual(dueTo(userId, logOf(written, id)));
        const receipts = hints.filter((hint) => !hint.version && hint.inboxes.includes(userId));
        expect(entries.filter(({ type }) => type === "receipt")).toEqual(
          receipts.flatMap((hint) => hint.entries),
        );
      }
      ways.live += hub.counts.live;
      ways.fetched += hub.counts.fetched;
    }),
  );
  await fc.assert(property, { seed: 1, numRuns: 20, endOnFailure: true });
  expect(Math.min(ways.live, ways.fetched)).toBeGreaterThan(0);
});
