import { randomUUID } from "node:crypto";
import { openEventLog } from "@casebook/platform/events";
import { until } from "@casebook/platform/flow";
import { afterTest, log } from "@casebook/platform/testing";
import { words } from "@casebook/text";
import { expect, inject, test } from "vitest";
import { MB } from "../plan.ts";
import { terminal, topOf } from "../testing.ts";
import { startWorker } from "./worker.ts";

function cluster() {
  const prefix = `test_${randomUUID()}`;
  const namespaces = new Set();
  const open = (namespace) => {
    namespaces.add(namespace);
    return openEventLog(
      { KAFKA_BROKERS: inject("servers").kafka, CASEBOOK_NAMESPACE: `${prefix}-${namespace}` },
      log.child({}, { level: "silent" }),
    );
  };
  const rig = terminal(afterTest, open);
  const worker = (options) =>
    startWorker({ memory: 10 * MB, tmp: rig.tmp, open, say() {}, ...options }, afterTest);
  return { ...rig, open, namespaces, worker };
}

test("tasks that fail after publishing, and so are done twice, do not change the answer or leave a topic", async () => {
  const { batch, file, open, namespaces, worker } = cluster();
  const failed = new Set();
  async function flaky(namespace) {
    const eventLog = await open(namespace);
    const publish = eventLog.publish.bind(eventLog);
    eventLog.publish = async (topic, record) => {
      await publish(topic, record);
      const kind = `${topic} ${Object.keys(JSON.parse(record.value))[0]}`;
      if (failed.size < failed.add(kind).size && !/shuffle-[012]/.test(kind))
        throw new Error("The answer was lost");
    };
    return eventLog;
  }
  await worker({ open: flaky });
  const urls = await batch("generate", "urls", "-n", "30k");
  expect(await batch("top", file(urls), "--cluster", "-k", "1M")).toBe(topOf(urls.trim().split("\n"), 1e6));
  expect([...failed]).toEqual(expect.arrayContaining(["shuffle-3 from", "results mapped", "results from"]));

  await until("the job's topics to go", async () => {
    const eventLog = await open([...namespaces].at(-1));
    const topics = await eventLog
      .topics()
      .catch(() => undefined)
      .finally(() => eventLog.close());
    return topics?.length === 0;
  });
});

test("two workers count words", async () => {
  const { batch, file, worker } = cluster();
  await Promise.all([worker(), worker()]);
  const text = await batch("generate", "text", "-n", "20k");
  expect(await batch("words", file(text), "--cluster")).toBe(topOf(words(text), 100));
});

test("a worker that cannot spill fails the job, with its reason", async () => {
  const { batch, file, worker, tmp } = cluster();
  await worker({ tmp: `${tmp}/none` });
  await expect(batch("top", file("a\n"), "--cluster")).rejects.toThrow(
    /^A worker has failed. Cannot keep temporary files/,
  );
});
