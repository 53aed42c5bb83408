import { randomUUID } from "node:crypto";
import { expect, inject, test } from "vitest";
import { z } from "zod";
import { createLog } from "../flow/index.ts";
import { afterTest, sandbox } from "../testing/index.ts";
import { DeadLetters } from "./dead-letters.ts";
import { Events } from "./events.ts";
import { openEventLog } from "./open.ts";

const topic = { name: "numbers", schema: z.number() };

test.each([
  ["kafka", "KAFKA_BROKERS"],
  ["streams", "CASEBOOK_STREAMS_URL"],
])(
  "on %s, dead letters are listed, replayed to their own group alone, and dropped",
  async (kind, setting) => {
    const { db, env } = await sandbox(afterTest);
    const log = createLog("test", "silent");
    const settings = { [setting]: inject("servers")[kind], CASEBOOK_NAMESPACE: env.CASEBOOK_NAMESPACE };
    const eventLog = await openEventLog(settings, log);
    afterTest(() => eventLog.close());
    const events = new Events(eventLog, db, log);

    let unlucky = [13, 17];
    const seen = { picky: [], easy: [] };
    const consumers = Object.keys(seen).map((group) =>
      events.consume(topic, group, async (_tx, batch) => {
        const numbers = batch.map(({ data }) => data);
        if (group === "picky" && numbers.some((n) => unlucky.includes(n))) throw new Error("Unlucky");
        seen[group].push(...numbers);
      }),
    );
    afterTest(() => Promise.all(consumers.map((consumer) => consumer.stop())));
    const catchUp = () => Promise.all(consumers.map((consumer) => consumer.catchUp()));
    await Promise.all(
      [1, 13, 17].map((data) => events.publish(topic, { id: randomUUID(), key: "key", data })),
    );
    await catchUp();

    const [letters, ...others] = await DeadLetters.all(eventLog);
    expect([letters.group, others]).toEqual(["picky", []]);
    expect(await letters.list(1)).toMatchObject({
      count: 2,
      letters: [{ topic: "numbers", key: "key", reason: "Unlucky", value: expect.stringContaining(":13}") }],
    });

    // A letter may outlive the record that the other group has handled its event.
    await db.$client.query("delete from platform.handled_events where consumer = 'easy'");
    await letters.add({ key: "key", value: "not JSON" }, "numbers", new Error("Unreadable"));
    unlucky = [17];
    expect(await letters.replay()).toEqual({ replayed: 2, kept: 1 });
    await catchUp();
    expect(seen).toEqual({ picky: [1, 13], easy: [1, 13, 17] });
    const { letters: left } = await letters.list(10);
    expect(left.map(({ reason }) => reason).sort()).toEqual(["Unlucky", "Unreadable"]);

    expect([await letters.drop(), (await letters.list(10)).count]).toEqual([2, 0]);
  },
);
