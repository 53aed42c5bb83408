import kafkajs from "kafkajs";
import { expect, test } from "vitest";
import { until } from "../flow/index.ts";
import { Scratch } from "../servers/index.ts";
import { afterTest, log } from "../testing/index.ts";
import { openEventLog } from "./open.ts";

test("three brokers keep three copies, and the loss of a leader loses no acknowledged event", async () => {
  const { url, nodes } = await new Scratch(afterTest).cluster("kafka");
  const quiet = log.child({}, { level: "silent" });
  const open = () => openEventLog({ KAFKA_BROKERS: url, CASEBOOK_NAMESPACE: "test" }, quiet);
  const [events, unaware] = [await open(), await open()];
  afterTest(() => Promise.all([events.close(), unaware.close()]));
  const acknowledged = [];
  async function publishSome(through = events) {
    const values = Array.from({ length: 50 }, (_, i) => String(acknowledged.length + i));
    const publish = (value) => through.publish("topic", { key: value, value });
    await until("the log to take events", () => Promise.all(values.map(publish)).catch(() => false), 60_000);
    acknowledged.push(...values);
  }
  const seen = new Set();
  const subscription = events.subscribe("topic", "group", async (records) => {
    for (const { value } of records) seen.add(value);
  });
  afterTest(() => subscription.stop());
  await publishSome();
  await until("the first events", () => seen.size === acknowledged.length);

  const admin = new kafkajs.Kafka({ brokers: url.split(","), logLevel: kafkajs.logLevel.NOTHING }).admin();
  const { topics } = await admin
    .fetchTopicMetadata({ topics: ["test.topic"] })
    .finally(() => admin.disconnect());
  const [{ partitions }] = topics;
  expect(partitions.map(({ replicas }) => replicas.length)).toEqual([3, 3, 3, 3]);

  await publishSome(unaware);
  const { child } = nodes[partitions[0].leader - 1];
  process.kill(child.pid, "SIGKILL");
  await child.stop();
  await publishSome();
  // One batch goes to the broker that is back and no longer leads, and also to the one that has taken over.
  await child.start();
  await publishSome(unaware);
  await until("the rest", () => seen.size === acknowledged.length, 60_000);
  expect(seen).toEqual(new Set(acknowledged));
  await until("the lag", async () => (await events.topics().catch(() => []))[0]?.groups[0]?.lag === 0);
}, 180_000);
