// Demo phrases to complete, and two that are trending.
import type { Seed } from "@casebook/platform/lab";
import { api } from "./api.ts";
import { upload } from "./upload.ts";

const NAME = "Demo phrases";
/** Most popular first. */
const TOPICS =
  `consistent hashing, cache invalidation, Bloom filter, rate limiting, CAP theorem, Kafka, Postgres, Redis,
  load balancing, sharding, Raft, eventual consistency, Count-Min sketch, circuit breaker, consumer group, CRDT,
  HyperLogLog, Snowflake ID, trie, token bucket, two-phase commit, write-ahead log, LSM tree, B-tree, backpressure,
  idempotency key, outbox pattern, quorum, vector clock, Merkle tree, gossip protocol, leader election, WebSocket,
  fan-out, inverted index, dead-letter queue, naïve Bayes, Erdős number, Gödel numbering, 分布式缓存, 分布式事务,
  一致性哈希, キャッシュ, ロードバランサー`.split(/,\s+/);
const ENDINGS = ["", " explained", " example", " interview questions", " in TypeScript"];
const TRENDS = ["cache stampede", "thundering herd"];
const SEARCHERS = ["alice", "bob", "carol", "dave", "erin"];

export const seed: Seed = async (as) => {
  for (const handle of SEARCHERS) {
    for (const text of TRENDS) await (await as(handle))(api.recordQuery, { body: { text } });
  }

  const call = await as("operator");
  const { items } = await call(api.listImports, { query: { limit: 1000 } });
  if (items.some(({ name, rows }) => name === NAME && rows !== null)) return;
  const phrases = TOPICS.flatMap((topic, rank) =>
    ENDINGS.map((ending, i) => ({ text: topic + ending, count: Math.ceil(200 / (rank + 4) / (i + 1)) })),
  );
  // The commit asks for a snapshot, which is served a second or two later. A start need not wait for that.
  await upload(call, { name: NAME }, phrases);
};
