// Reads once what a group has yet to handle. kafkajs can fetch only as a member of a group, so this joins one of its
// own, which commits nothing and is deleted afterwards.
import { randomUUID } from "node:crypto";
import type { Admin, Kafka, KafkaMessage } from "kafkajs";
import { type Handler, type LogRecord, MAX_BATCH_BYTES } from "./log.ts";

export const recordOf = ({ key, value, headers }: KafkaMessage): LogRecord => ({
  key: String(key ?? ""),
  value: String(value ?? ""),
  ...(headers?.note && { note: String(headers.note) }),
});

export const messageOf = ({ key, value, note }: LogRecord) => ({ key, value, headers: note ? { note } : {} });

/** Returns the offset that was reached in each partition that had a backlog. */
export async function readBacklog(
  kafka: Kafka,
  admin: Admin,
  topic: string,
  groupId: string,
  handle: Handler,
) {
  const [committed] = await admin.fetchOffsets({ groupId, topics: [topic] });
  const backlogs = (await admin.fetchTopicOffsets(topic))
    .map(({ partition, low, high }) => {
      const offset = committed?.partitions.find((other) => other.partition === partition)?.offset ?? low;
      return { partition, from: Math.max(Number(low), Number(offset)), end: Number(high) };
    })
    .filter(({ from, end }) => from < end);
  if (backlogs.length === 0) return [];

  const passing = `${groupId}.${randomUUID()}`;
  const consumer = kafka.consumer({
    groupId: passing,
    allowAutoTopicCreation: false,
    maxWaitTimeInMs: 100,
    maxBytesPerPartition: MAX_BATCH_BYTES,
    retry: { retries: 5, restartOnFailure: async () => false },
  });
  try {
    await consumer.connect();
    await consumer.subscribe({ topic, fromBeginning: true });
    await new Promise<void>((resolve, reject) => {
      consumer.on("consumer.crash", ({ payload }) => reject(payload.error));
      const running = consumer.run({
        autoCommit: false,
        async eachBatch({ batch }) {
          const backlog = backlogs.find(({ partition }) => partition === batch.partition);
          if (!backlog) return;
          const due = batch.messages.filter(({ offset }) => +offset >= backlog.from && +offset < backlog.end);
          await handle(due.map(recordOf)).catch(reject);
          backlog.from = Math.max(backlog.from, Number(batch.lastOffset()) + 1);
          if (backlogs.every(({ from, end }) => from >= end)) resolve();
        },
      });
      running.catch(reject);
    });
  } finally {
    await consumer.disconnect();
    await admin.deleteGroups([passing]).catch(() => {});
  }
  return backlogs.map(({ partition, end }) => ({ partition, offset: String(end) }));
}
