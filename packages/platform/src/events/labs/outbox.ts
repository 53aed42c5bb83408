// A write and its event go to two systems, and a crash can fall between them, whichever goes first. In the
// outbox they are one commit. Its relay can crash as well, but that only repeats events.
import { randomUUID } from "node:crypto";
import { sql } from "drizzle-orm";
import { z } from "zod";
import { type Queries, transaction } from "../../db/index.ts";
import { createLog, until } from "../../flow/index.ts";
import {
  atLeast,
  atMost,
  concurrently,
  type Experiment,
  scratchDatabase,
  seededRandom,
} from "../../lab/index.ts";
import { Events } from "../events.ts";
import type { EventLog } from "../log.ts";
import { openEventLog } from "../open.ts";
import { Outbox } from "../outbox.ts";

const CRASH_RATE = 0.05;
const CRASH = new Error("Crashed");

const topic = { name: "orders", schema: z.int() };
const log = createLog("lab", "silent");

/** `mayCrash` marks each place where the process could die. */
type Write = (order: number, mayCrash: () => void) => Promise<void>;

export const outbox: Experiment = async (setup) => {
  const count = setup.quick ? 100 : 2000;
  const { db } = await scratchDatabase(setup);
  await db.execute(sql`create table orders (n int); create table shipments (n int)`);
  // A quick run spares itself the start of Kafka.
  const server = setup.quick
    ? { CASEBOOK_STREAMS_URL: await setup.scratch.url("streams") }
    : { KAFKA_BROKERS: await setup.scratch.url("kafka") };
  const eventLog = await openEventLog({ ...server, CASEBOOK_NAMESPACE: "lab" }, log);
  setup.defer(() => eventLog.close());

  const events = new Events(eventLog, db, log);
  const shipper = events.consume(topic, "shipper", async (tx, batch) => {
    await tx.execute(
      sql`insert into shipments select unnest(${sql.param(batch.map(({ data }) => data))}::int[])`,
    );
  });
  setup.defer(shipper.stop);

  const store = (tx: Queries, order: number) => tx.execute(sql`insert into orders values (${order})`);
  const publish = (order: number) =>
    events.publish(topic, { id: randomUUID(), key: `${order}`, data: order });

  // The relay dies just after the log has taken every 50th event, before it has deleted the rows.
  let relayed = 0;
  const crashing: Pick<EventLog, "publish"> = {
    async publish(name, record) {
      await eventLog.publish(name, record);
      if (++relayed % 50 === 0 && relayed <= count) throw CRASH;
    },
  };
  const relay = new Outbox("lab", crashing, db, log);
  setup.defer(() => relay.stop());

  const arm = (write: Write) => async () => {
    await db.execute(sql`truncate orders, shipments`);
    relayed = 0;
    const random = seededRandom(1);
    const fates = Array.from({ length: count }, () => [random() < CRASH_RATE, random() < CRASH_RATE]);
    const seconds = await concurrently(count, 8, async (order) => {
      const mayCrash = () => {
        if (fates[order]?.shift()) throw CRASH;
      };
      await write(order, mayCrash).catch((error) => error === CRASH || Promise.reject(error));
    });
    await until("the relay", () =>
      relay.catchUp().then(
        () => true,
        () => false,
      ),
    );
    await shipper.catchUp();

    const { rows } = await db.execute<Record<"stored" | "lost" | "phantom" | "twice", number>>(sql`
      select (select count(*)::int from orders) as stored,
             (select count(*)::int from (table orders except table shipments) as lost) as lost,
             (select count(*)::int from (table shipments except table orders) as phantom) as phantom,
             (select (count(*) - count(distinct n))::int from shipments) as twice`);
    const {
      stored = Number.NaN,
      lost = Number.NaN,
      phantom = Number.NaN,
      twice = Number.NaN,
    } = rows[0] ?? {};
    return {
      "events lost": lost,
      "events without a write": phantom,
      "sent again": Math.max(0, relayed - stored),
      "handled twice": twice,
      "writes/s": count / seconds,
    };
  };

  return {
    method: `${count.toLocaleString("en-US")} writes, 8 at a time. A crash is an exception that ends the write where it stands, with a chance of ${100 * CRASH_RATE}% on each side of the commit. The relay crashes after every 50th event.`,
    arms: {
      "commit, then publish": arm(async (order, mayCrash) => {
        await transaction(db, (tx) => store(tx, order).then(mayCrash));
        mayCrash();
        await publish(order);
      }),
      "publish, then commit": arm(async (order, mayCrash) => {
        await transaction(db, async (tx) => {
          await store(tx, order);
          await publish(order);
          mayCrash();
        });
        mayCrash();
      }),
      outbox: arm(async (order, mayCrash) => {
        await transaction(db, async (tx) => {
          await store(tx, order);
          await relay.add(tx, topic, [{ key: `${order}`, data: order }]);
          mayCrash();
        });
        mayCrash();
      }),
    },
    claims(median) {
      const faults = ["events lost", "events without a write", "handled twice"];
      return [
        atLeast("count", "Lost by committing first", median("commit, then publish", "events lost"), 1),
        atLeast(
          "count",
          "Invented by publishing first",
          median("publish, then commit", "events without a write"),
          1,
        ),
        atLeast("count", "Sent again by the outbox", median("outbox", "sent again"), 1),
        atMost(
          "count",
          "Lost, invented or handled twice with the outbox",
          faults.reduce((sum, fault) => sum + median("outbox", fault), 0),
          0,
        ),
      ];
    },
  };
};
