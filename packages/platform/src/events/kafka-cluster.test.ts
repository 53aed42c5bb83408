import kafkajs from "kafkajs";
import { expect, test } from "vitest";
import { until } from "../flow/index.ts";
import { Scratch } from "../servers/index.ts";
import { afterTest, log } from "../testing/index.ts";
import { openEventLog } from "./open.ts";

test("three brokers keep three copies, and the loss of a leader loses no acknowledged event", async () => {
  const { url, nodes } = await new Scratch(afterTest).cluster("kafka");
  const quiet = log.child({}, { level: "silent" });
  const events = await openEventLog({ KAFKA_BROKERS: url, CASEBOOK_NAMESPACE: "test" }, quiet);
  afterTest(() => events.close());
  const acknowledged = [];
  async function publishSome() {
    const values = Array.from({ length: 50 }, (_, i) => String(acknowledged.length + i));
    const publish = (value) => events.publish("topic", { key: value, value });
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

  await publishSome();
  const { child } = nodes[partitions[0].leader - 1];
  process.kill(child.pid, "SIGKILL");
  await child.stop();
  await publishSome();
  await until("the rest", () => seen.size === acknowledged.length, 60_000);
  expect(seen).toEqual(new Set(acknowledged));
  await until("the lag", async () => (await events.topics().catch(() => []))[0]?.groups[0]?.lag === 0);
}, 180_000);
