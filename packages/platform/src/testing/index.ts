// What a test needs to run against the real servers. Each suite gets a database of its own, and a namespace
// on every Redis key and topic, so suites run side by side.
import { randomBytes, randomInt } from "node:crypto";
import { afterAll, inject, onTestFinished, vi } from "vitest";
import { migrate, openDb } from "../db/index.ts";
import { createLog, type Defer, Teardown } from "../flow/index.ts";
import { enrol, signToken } from "../identity/index.ts";
import { openRedis } from "../redis/index.ts";
import { scratchDirectory } from "../servers/index.ts";
import { type Service, startService } from "../service/index.ts";

declare module "vitest" {
  interface ProvidedContext {
    servers: Record<"postgres" | "redis" | "streams" | "kafka", string>;
  }
}

export const log = createLog("test", "error");

const randomId = () => String(randomInt(1, 2 ** 47));

/** Undoes a step when the current test ends. */
export const afterTest: Defer = (step) => onTestFinished(async () => void (await step()), 60_000);

/** Call it at the top of a file, or pass `afterTest` for a sandbox that lasts for one test. */
export async function sandbox(defer = afterSuite()) {
  const urls = inject("servers");
  const name = `test_${randomBytes(6).toString("hex")}`;
  const admin = openDb(urls.postgres, { statement_timeout: 0, query_timeout: 0 }).$client;
  await admin.query(`create database ${name}`).finally(() => admin.end());

  const env = {
    DATABASE_URL: new URL(name, urls.postgres).href,
    REDIS_URL: urls.redis,
    KAFKA_BROKERS: urls.kafka,
    CASEBOOK_NAMESPACE: name,
    CASEBOOK_SECRET: randomBytes(32).toString("hex"),
    CASEBOOK_BLOBS: scratchDirectory(defer),
    CASEBOOK_DRAIN_MS: "0",
    LOG_LEVEL: "error",
  };
  await migrate(env.DATABASE_URL);
  const db = openDb(env.DATABASE_URL);
  defer(() => db.$client.end());
  const redis = await openRedis(env.REDIS_URL, log, {
    keyPrefix: `${name}:`,
    commandTimeout: 10_000,
    socketTimeout: 10_000,
  });
  defer(() => redis.disconnect());

  /** This sandbox's keys, as its client names them. */
  const redisKeys = async () => (await redis.keys(`${name}:*`)).map((key) => key.slice(name.length + 1));

  /** A token of a new device, and of a new user unless one is named. */
  const token = ({ userId = randomId(), operator = false, expiresAtMs = Date.now() + 3_600_000 } = {}) =>
    signToken(env.CASEBOOK_SECRET, { userId, deviceId: randomId(), operator, expiresAtMs });

  return {
    redisKeys,
    flushRedis: async () => Promise.all((await redisKeys()).map((key) => redis.del(key))),
    env,
    db,
    redis,
    defer,
    /** Starts an instance in this process. */
    async start<Config>(service: Service<Config>, settings: NodeJS.ProcessEnv = {}) {
      const running = await startService(service, { ...env, ...settings });
      defer(running.stop);
      return running;
    },
    token,
    /** A new user whom services can look up. */
    async user(handle = `user${randomId()}`) {
      const id = randomId();
      await enrol(db, [{ id, handle }]);
      return { id, handle, token: await token({ userId: id }) };
    },
  };
}

/** Returns a way to undo steps when the file's tests have ended. Call it at the top of a file. */
export function afterSuite(): Defer {
  const teardown = new Teardown();
  afterAll(teardown.run, 60_000);
  return teardown.defer;
}

export { faultyLink } from "../lab/link.ts";

/** The status of a call through the typed client, with any success as 200. */
export const statusOf = (call: Promise<unknown>): Promise<number> =>
  call.then(
    () => 200,
    (problem) => problem.status,
  );

/** Moves the wall clock of this process and holds it there until the test ends. Timers run as ever. */
export function skip(ms: number): void {
  vi.setSystemTime(Date.now() + ms);
  afterTest(() => vi.useRealTimers());
}
