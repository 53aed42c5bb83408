// The contract of an event log, run against both adapters.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, inject, test } from "vitest";
import { until } from "../flow/index.ts";
import { Scratch } from "../servers/index.ts";
import { afterTest, log, skip } from "../testing/index.ts";
import { MAX_RECORD_BYTES, SESSION_MS } from "./log.ts";
import { openEventLog } from "./open.ts";

describe.each([
  ["kafka", "KAFKA_BROKERS"],
  ["streams", "CASEBOOK_STREAMS_URL"],
])("%s", (kind, setting) => {
  async function open(namespace = randomUUID(), url = inject("servers")[kind]) {
    const events = await openEventLog({ [setting]: url, CASEBOOK_NAMESPACE: namespace }, log);
    afterTest(() => events.close());
    return {
      events,
      namespace,
      publish: (value, key = "key") => events.publish("topic", { key, value }),
      catchUp: (group = "group") => events.catchUp("topic", group),
      subscribe(group = "group", before = async (_records) => {}) {
        const seen = [];
        const subscription = events.subscribe("topic", group, async (records) => {
          await before(records);
          seen.push(...records.map((record) => record.value));
        });
        afterTest(() => subscription.stop());
        return { seen, stop: subscription.stop };
      },
    };
  }

  test("concurrent publishes all arrive, in order for each key, at every group", async () => {
    const { publish, subscribe, catchUp } = await open();
    const values = Array.from({ length: 2000 }, (_, i) => `${i % 7}:${i}:é字🙂`);
    await Promise.all(values.map((value) => publish(value, value[0])));
    const groups = [subscribe("one"), subscribe("two")];
    await Promise.all([catchUp("one"), catchUp("two")]);
    const byKey = (list) => list.toSorted((a, b) => a[0] - b[0]);
    for (const { seen } of groups) expect(byKey(seen)).toEqual(byKey(values));
  });

  test("a dropped topic is gone, and the others stay", async () => {
    const { events, namespace, publish } = await open();
    await Promise.all([publish("kept"), events.publish("other", { key: "key", value: "dropped" })]);
    await events.drop(["other", "never-made"]);
    expect((await (await open(namespace)).events.topics()).map(({ name }) => name)).toEqual(["topic"]);
  });

  test("a group resumes where it stopped", async () => {
    const { publish, subscribe, catchUp } = await open();
    const first = subscribe();
    await publish("before");
    await catchUp();
    await first.stop();
    await publish("after");
    const second = subscribe();
    await catchUp();
    expect([first.seen, second.seen]).toEqual([["before"], ["after"]]);
  });

  test("lag counts what a stopped group has missed, and only this namespace's topics are listed", async () => {
    const { events, publish, subscribe, catchUp } = await open();
    await (await open()).publish("someone else's");
    const first = subscribe();
    await publish("before");
    await catchUp();
    await first.stop();
    for (const key of "abc") await publish("after", key);
    expect(await events.topics()).toEqual([
      { name: "topic", published: 4, groups: [{ name: "group", lag: 3 }] },
    ]);
    subscribe();
    await catchUp();
    expect(await events.topics()).toMatchObject([{ groups: [{ lag: 0 }] }]);
  });

  test("a batch whose handler throws, even a TypeError, is delivered again", async () => {
    const { publish, subscribe, catchUp } = await open();
    let failures = 2;
    const { seen } = subscribe("group", async () => {
      if (failures-- > 0) throw new TypeError("a bug");
    });
    await publish("first");
    await publish("second");
    await catchUp();
    expect(seen).toEqual(["first", "second"]);
  });

  test("members share a group's records, and one takes over when the other leaves", async () => {
    const one = await open();
    const two = await open(one.namespace);
    const members = [one.subscribe(), two.subscribe()];
    const send = (from) =>
      Promise.all(Array.from({ length: 50 }, (_, i) => one.publish(`${from + i}`, `${i}`)));
    await send(0);
    await one.catchUp();
    await members.find((member) => member.seen.length > 0).stop();
    await send(50);
    await one.catchUp();
    expect(new Set(members.flatMap((member) => member.seen)).size).toBe(100);
  });

  test("a handler that is slower than the session keeps its batch, even if the clock is set back", async () => {
    const { publish, subscribe, catchUp } = await open();
    await publish("slow");
    const { seen } = subscribe("group", () => {
      skip(-3_600_000);
      // The pause is the slow work under test, not a wait for something to happen.
      return sleep(SESSION_MS + 1500);
    });
    await catchUp();
    expect(seen).toEqual(["slow"]);
  });

  test("large records are sent and delivered apart, and one over the limit is refused alone", async () => {
    const { publish, subscribe, catchUp } = await open();
    const large = "x".repeat(MAX_RECORD_BYTES - 3);
    const results = await Promise.allSettled([publish(large), publish(`${large}x`), publish(large)]);
    expect(results.map((result) => result.status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
    const batches = [];
    const { seen } = subscribe("group", async (records) => batches.push(records.length));
    await catchUp();
    expect(batches).toEqual([1, 1]);
    expect(seen.map((value) => value.length)).toEqual([large.length, large.length]);
  });

  test("namespaces do not see each other's records", async () => {
    const [one, two] = [await open(), await open()];
    await one.publish("one's");
    await two.publish("two's");
    const { seen } = two.subscribe();
    await two.catchUp();
    expect(seen).toEqual(["two's"]);
  });

  test("records and subscriptions survive kill -9 of the server", { timeout: 180_000 }, async () => {
    const { url, child } = await new Scratch(afterTest).server(kind);
    const { publish, subscribe, catchUp } = await open(randomUUID(), url);
    const early = subscribe("early");
    await publish("acknowledged");
    await catchUp("early");

    process.kill(child.pid, "SIGKILL");
    await child.stop();
    await expect(publish("refused")).rejects.toMatchObject({ status: 503 });
    await child.start();
    await until("a publish", () =>
      publish("later").then(
        () => true,
        () => false,
      ),
    );

    const late = subscribe("late");
    await Promise.all([catchUp("early"), catchUp("late")]);
    for (const { seen } of [early, late]) expect([...new Set(seen)]).toEqual(["acknowledged", "later"]);
  });
});
