// The event log on Apache Kafka. Nothing outside this adapter knows kafkajs. It works around that
// library's traps, each noted where it applies.
import { setTimeout as sleep } from "node:timers/promises";
import kafkajs, {
  type Admin,
  type Consumer,
  type EachBatchPayload,
  type Kafka,
  type KafkaConfig,
  type Producer,
} from "kafkajs";
import { unavailable } from "../api/index.ts";
import { batched, type Log, until, type Worker, whileWanted } from "../flow/index.ts";
import { messageOf, readBacklog, recordOf } from "./kafka-backlog.ts";
import { offsetsOnceLed, reportTopics } from "./kafka-lag.ts";
import { beatByTheMonotonicClock, quietIdleConnections, waitLongerWhenIdle } from "./kafka-patches.ts";
import {
  type EventLog,
  type Handler,
  type LogRecord,
  MAX_BATCH_BYTES,
  MAX_RECORD_BYTES,
  RETENTION_MS,
  RETRY_MS,
  SESSION_MS,
  sizeOf,
  type TopicReport,
} from "./log.ts";

export const PARTITIONS = 4;
const REPLICAS = 3;
const SEND_ATTEMPTS = 2;
const HEARTBEAT_MS = 1000;
/** What Kafka adds to each record, at most. */
const FRAMING_BYTES = 32;

quietIdleConnections();
beatByTheMonotonicClock();
waitLongerWhenIdle(SESSION_MS / 3);

export class KafkaLog implements EventLog {
  readonly kind = "kafka";
  readonly #kafka: Kafka;
  readonly #admin: Admin;
  readonly #producer: Producer;
  readonly #namespace: string;
  readonly #log: Log;
  readonly #topics = new Map<string, Promise<string>>();

  constructor(cluster: Pick<KafkaConfig, "brokers" | "ssl" | "sasl">, namespace: string, log: Log) {
    this.#namespace = namespace;
    this.#log = log;
    this.#kafka = new kafkajs.Kafka({
      ...cluster,
      clientId: namespace,
      logLevel: kafkajs.logLevel.NOTHING,
      connectionTimeout: 2000,
      requestTimeout: 5000,
      // Retries here nest and multiply. Callers retry for as long as an outage lasts, so these stay few.
      retry: { retries: 2, initialRetryTime: 100, maxRetryTime: 500 },
    });
    this.#admin = this.#kafka.admin();
    this.#producer = this.#kafka.producer({
      allowAutoTopicCreation: false,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
      // kafkajs's own retry skips each broker that has answered once, even if it has just taken over the partition
      // that failed, and then reports success for messages that it never sent. So the whole batch is retried here.
      retry: { retries: 0 },
    });
  }

  async publish(topic: string, record: LogRecord): Promise<void> {
    await this.#send({
      topic,
      record,
      bytes: sizeOf(record) + Buffer.byteLength(record.note ?? "") + FRAMING_BYTES,
    });
  }

  /** One send is in flight at a time, which keeps order: concurrent ones can overtake each other on a retry. */
  readonly #send = batched<{ topic: string; record: LogRecord; bytes: number }, unknown>(
    async (items) => {
      for (let attempt = 1; ; attempt++) {
        try {
          await this.#produce(items);
          return items;
        } catch (error) {
          this.#topics.clear();
          // After a timeout kafkajs would go on sending to a leader that has been replaced.
          await this.#producer.disconnect().catch(() => {});
          if (attempt === SEND_ATTEMPTS) throw unavailable("The event log cannot be reached.", error);
          await sleep(100 * attempt);
        }
      }
    },
    { maxWeight: MAX_RECORD_BYTES, weigh: (item) => item.bytes },
  );

  async #produce(items: { topic: string; record: LogRecord }[]): Promise<void> {
    const topicMessages = [];
    for (const topic of new Set(items.map((item) => item.topic))) {
      const messages = items.filter((item) => item.topic === topic).map((item) => messageOf(item.record));
      topicMessages.push({ topic: await this.#ensure(topic), messages });
    }
    await this.#producer.connect();
    await this.#producer.sendBatch({ topicMessages, acks: -1, timeout: 4000 });
  }

  subscribe(topic: string, group: string, handle: Handler): Worker {
    let consumer: Consumer | undefined;
    let crash: Error | undefined;
    let stopped = false;

    // Any crash ends a consumer, and the loop below builds a new one. kafkajs would restart after some only.
    const keepRunning = async () => {
      if (consumer && !crash) return;
      const cause = crash;
      await consumer?.disconnect();
      consumer = crash = undefined;
      if (cause) {
        this.#topics.clear();
        throw cause;
      }
      const name = await this.#ensure(topic);
      if (stopped) return;
      consumer = this.#kafka.consumer({
        groupId: `${this.#namespace}.${group}`,
        allowAutoTopicCreation: false,
        sessionTimeout: SESSION_MS,
        rebalanceTimeout: 15_000,
        heartbeatInterval: HEARTBEAT_MS,
        maxWaitTimeInMs: HEARTBEAT_MS, // An event ends the wait at once. A stop has to sit it out.
        maxBytesPerPartition: MAX_BATCH_BYTES,
        retry: { retries: 5, restartOnFailure: async () => false },
      });
      consumer.on("consumer.crash", ({ payload }) => {
        crash = payload.error;
        keeper.wake();
      });
      try {
        await consumer.connect();
        await consumer.subscribe({ topic: name, fromBeginning: true });
        await consumer.run({ eachBatchAutoResolve: false, eachBatch: (payload) => deliver(payload, handle) });
      } catch (error) {
        crash = new Error("The consumer did not start", { cause: error });
      }
      if (crash) throw crash;
    };

    const keeper = whileWanted(RETRY_MS / 2, `Consuming ${topic}`, this.#log, keepRunning);
    return {
      async stop() {
        stopped = true;
        await keeper.stop();
        await consumer?.disconnect();
      },
    };
  }

  async catchUp(topic: string, group: string): Promise<void> {
    const name = await this.#ensure(topic);
    const ends = await this.#admin.fetchTopicOffsets(name);
    await until(`${group} to catch up with ${topic}`, async () => {
      const groupId = `${this.#namespace}.${group}`;
      // The first question about any group fails while the broker creates its offsets topic.
      const [committed] = await this.#admin.fetchOffsets({ groupId, topics: [name] }).catch(() => []);
      return ends.every(({ partition, low, high }) => {
        const offset = committed?.partitions.find((other) => other.partition === partition)?.offset;
        return low === high || Number(offset) >= Number(high);
      });
    });
  }

  async backlog(topic: string, group: string, handle: Handler) {
    const [name, groupId] = [await this.#ensure(topic), `${this.#namespace}.${group}`];
    const partitions = await readBacklog(this.#kafka, this.#admin, name, groupId, handle);
    return async () => {
      if (partitions.length > 0) await this.#admin.setOffsets({ groupId, topic: name, partitions });
    };
  }

  async topics(): Promise<TopicReport[]> {
    await this.#admin.connect();
    return reportTopics(this.#admin, `${this.#namespace}.`);
  }

  async drop(topics: string[]): Promise<void> {
    await this.#admin.connect();
    const names = topics.map((topic) => `${this.#namespace}.${topic}`);
    const existing = (await this.#admin.listTopics()).filter((name) => names.includes(name));
    if (existing.length > 0) await this.#admin.deleteTopics({ topics: existing, timeout: 4000 });
    this.#topics.clear();
  }

  async ping(): Promise<void> {
    await this.#admin.connect();
    await this.#admin.describeCluster();
  }

  async close(): Promise<void> {
    await Promise.all([this.#producer.disconnect(), this.#admin.disconnect()]);
  }

  /** Creates the topic if need be, and returns its full name. */
  #ensure(topic: string): Promise<string> {
    const ensured = this.#topics.get(topic) ?? this.#create(`${this.#namespace}.${topic}`);
    this.#topics.set(topic, ensured);
    ensured.catch(() => this.#topics.delete(topic));
    return ensured;
  }

  async #create(topic: string): Promise<string> {
    await this.#admin.connect();
    const { brokers } = await this.#admin.describeCluster();
    const configEntries = [
      { name: "retention.ms", value: String(RETENTION_MS) },
      // Retention deletes whole segments, so one must close well within the day that dedupe records allow.
      { name: "segment.ms", value: String(6 * 3_600_000) },
      // By the broker's clock. It would refuse every event from a machine whose own is an hour fast.
      { name: "message.timestamp.type", value: "LogAppendTime" },
    ];
    // A lone broker has no replica to fall back on, and by default acknowledges before it syncs.
    if (brokers.length === 1) configEntries.push({ name: "flush.messages", value: "1" });
    // Two brokers may be three with one down, so there the cluster's own defaults decide.
    const isReplicated = brokers.length >= REPLICAS;
    if (isReplicated) configEntries.push({ name: "min.insync.replicas", value: String(REPLICAS - 1) });
    await this.#admin.createTopics({
      waitForLeaders: false,
      topics: [
        { topic, numPartitions: PARTITIONS, replicationFactor: isReplicated ? REPLICAS : -1, configEntries },
      ],
    });
    await offsetsOnceLed(this.#admin, topic);
    return topic;
  }
}

/** A batch that fails is left unresolved, and so is fetched again. An error thrown to kafkajs could end the consumer. */
async function deliver(
  { batch, heartbeat, resolveOffset }: EachBatchPayload,
  handle: Handler,
): Promise<void> {
  // kafkajs has no heartbeat of its own while a handler runs.
  const pulse = setInterval(() => heartbeat().catch(() => {}), HEARTBEAT_MS);
  try {
    await handle(batch.messages.map(recordOf));
    resolveOffset(batch.lastOffset());
  } catch {
    await sleep(RETRY_MS);
  } finally {
    clearInterval(pulse);
  }
}
