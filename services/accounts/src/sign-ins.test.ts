import { connect } from "@casebook/platform/api";
import { migrate } from "@casebook/platform/db";
import { Events, openEventLog } from "@casebook/platform/events";
import { afterTest, log, sandbox } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import fc from "fast-check";
import { expect, test } from "vitest";
import { api, repeatedSignIns } from "./api.ts";
import { accounts } from "./index.ts";
import { signIns } from "./schema.ts";
import { SignInWatch, WINDOW_MS } from "./sign-ins.ts";

async function listening() {
  const box = await sandbox(afterTest);
  await migrate(box.env.DATABASE_URL, accounts);
  const eventLog = await openEventLog(box.env, log);
  afterTest(() => eventLog.close());
  const events = new Events(eventLog, box.db, log);
  const outbox = events.outbox("accounts");
  const raised = [];
  const consumer = events.consume(repeatedSignIns, "test", async (_tx, batch) => {
    raised.push(...batch.map(({ data }) => data));
  });
  for (const worker of [consumer, outbox]) afterTest(() => worker.stop());
  const heard = () =>
    outbox
      .catchUp()
      .then(consumer.catchUp)
      .then(() => raised);
  return { ...box, outbox, heard };
}

test("a second sign-in raises one event, on whichever instances, even if the first device signed out", async () => {
  const { start, heard } = await listening();
  const [one, two] = [await start(accounts), await start(accounts)];
  const body = { handle: "ada", password: "long enough" };
  const { user, token } = await connect(one.url)(api.signUp, { body });
  await connect(one.url, token)(api.signOut);
  await connect(two.url)(api.signIn, { body: { ...body, device: "phone" } });
  await connect(two.url)(api.signUp, { body: { ...body, handle: "once" } });
  await Promise.all([one.catchUp(), two.catchUp()]);
  expect(await heard()).toMatchObject([{ userId: user.id, device: "phone" }]);
});

test("exactly the sign-ins within five minutes of another raise events, through stalls and restarts", async () => {
  const { db, outbox, heard } = await listening();
  const epochMs = Date.now();
  let nowMs = 0;
  const open = () => new SignInWatch(db, outbox, log, () => nowMs);
  let watch = open();
  afterTest(() => watch.stop());

  const step = fc.record({
    afterMs: fc.constantFrom(0, 1, 20_000, 59_999, 100_000, 240_001, WINDOW_MS, WINDOW_MS + 1, 900_000),
    user: fc.nat(2),
    next: fc.constantFrom("poll", "poll", "poll", "poll", "stall", "stall", "restart"),
  });
  const lastAtMs = new Map();
  const expected = [];
  for (const [device, { afterMs, user, next }] of fc.sample(step, { seed: 1, numRuns: 200 }).entries()) {
    nowMs += afterMs;
    await db
      .insert(signIns)
      .values({ deviceId: BigInt(device), userId: BigInt(user), device: "", at: new Date(epochMs + nowMs) });
    if (nowMs - lastAtMs.get(user) <= WINDOW_MS) expected.push(device);
    lastAtMs.set(user, nowMs);
    if (next === "poll") await watch.catchUp();
    if (next !== "restart" || device > 100) continue;
    await watch.stop();
    watch = open();
  }
  await watch.catchUp();
  expect((await heard()).map(({ deviceId }) => Number(deviceId)).sort((a, b) => a - b)).toEqual(expected);
  expect([expected.length > 25, watch.seen.cleared > 10]).toEqual([true, true]);
});

test("the record is trimmed only after it has been looked at", async () => {
  const { db, outbox, heard } = await listening();
  await db.execute(sql`
    insert into accounts.sign_ins
    values (1, 1, '', now() - interval '61 minutes'), (2, 1, '', now() - interval '1 hour'), (3, 2, '', now())`);
  const watch = new SignInWatch(db, outbox, log);
  afterTest(() => watch.stop());
  await watch.trim();
  expect([await heard(), await db.select().from(signIns)]).toMatchObject([
    [{ deviceId: "2" }],
    [{ deviceId: 3n }],
  ]);
});
