import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { z } from "zod";
import { isRefusal, transaction } from "../db/index.ts";
import { createLog, until } from "../flow/index.ts";
import { afterTest, sandbox } from "../testing/index.ts";
import { Events } from "./events.ts";
import { openEventLog } from "./open.ts";
import { Outbox } from "./outbox.ts";

const topic = { name: "things", schema: z.unknown() };
const log = createLog("test", "silent");
const keyed = (...values) => values.map((data) => ({ key: "key", data }));

/** An outbox in front of the real log. `faults` may fail a publish before or after it takes effect. */
async function relaying() {
  const { db, env } = await sandbox(afterTest);
  const eventLog = await openEventLog(env, log);
  afterTest(() => eventLog.close());
  const faults = { before() {}, after() {} };
  const sent = [];
  const faulty = {
    async publish(name, record) {
      faults.before();
      await eventLog.publish(name, record);
      sent.push(JSON.parse(record.value).data);
      faults.after();
    },
  };
  function open(service = "shop") {
    const outbox = new Outbox(service, faulty, db, log);
    afterTest(() => outbox.stop());
    return outbox;
  }
  async function handled() {
    const seen = [];
    const consumer = new Events(eventLog, db, log).consume(topic, "reader", async (_tx, events) => {
      seen.push(...events.map((event) => event.data));
    });
    afterTest(consumer.stop);
    await consumer.catchUp();
    return seen;
  }
  return { db, outbox: open(), open, faults, sent, handled };
}

const fail = () => {
  throw new Error("failed");
};

test("an event leaves if its transaction commits, and not otherwise", async () => {
  const { db, outbox, handled } = await relaying();
  await transaction(db, (tx) => outbox.add(tx, topic, keyed({ text: 'a "b" \\ \0 😀' }, [1], null)));
  await expect(transaction(db, (tx) => outbox.add(tx, topic, keyed("undone")).then(fail))).rejects.toThrow();
  const rows = sql`select 'key' as key, json_build_object('n', n) as data from generate_series(1, 2) as n`;
  await db.execute(sql`with announced as (${outbox.insert(topic, rows)}) select`);
  await outbox.catchUp();
  expect(await handled()).toEqual([{ text: 'a "b" \\ \0 😀' }, [1], null, { n: 1 }, { n: 2 }]);
});

test("an event that commits after a later one has left is not skipped", async () => {
  const { db, outbox, sent } = await relaying();
  await transaction(db, async (tx) => {
    await outbox.add(tx, topic, keyed("slow"));
    await outbox.add(db, topic, keyed("quick"));
    await outbox.catchUp();
  });
  await outbox.catchUp();
  expect(sent).toEqual(["quick", "slow"]);
});

test("events wait out an outage, and one whose acknowledgement was lost has one effect", async () => {
  const { db, outbox, faults, sent, handled } = await relaying();
  faults.before = fail;
  await outbox.add(db, topic, keyed(1, 2));
  await expect(outbox.catchUp()).rejects.toThrow();
  Object.assign(faults, { before() {}, after: fail });
  await until("a repeat", () => sent.length >= 4);
  faults.after = () => {};
  await until("an empty outbox", async () => !(await db.execute(sql`select from platform.outbox`)).rowCount);
  expect(await handled()).toEqual([1, 2]);
});

test("two relays send a long backlog once and in order, and leave another service's alone", async () => {
  const { db, outbox, open, sent } = await relaying();
  const backlog = Array.from({ length: 2500 }, (_, i) => (i < 5 ? `${i}`.repeat(500_000) : i));
  await db.execute(
    sql`insert into platform.outbox (service, topic, key, value) values ('other', 't', '', '{}')`,
  );
  await outbox.add(db, topic, keyed(...backlog));
  await Promise.all([outbox.catchUp(), open().catchUp()]);
  expect(sent).toEqual(backlog);
});

test("an event that the log would refuse fails its write", async () => {
  const { db, outbox } = await relaying();
  expect(await outbox.add(db, topic, keyed("x".repeat(900_000))).catch(isRefusal)).toBe(true);
});
