// Faults of Postgres, Redis and Kafka, and of the links to them.
import { createLog, Teardown } from "@casebook/platform/flow";
import { openRedis, type Redis } from "@casebook/platform/redis";
import { type Fault, fails, type Scene, signal, whileFrozen } from "./fault.ts";
import type { ServerName } from "./rig.ts";

const WITNESS = "chaos:witness";

export const withRedis = <T>(url: string, use: (redis: Redis) => Promise<T>) =>
  Teardown.after(async (defer) => {
    const redis = await openRedis(url, createLog("chaos", "silent"), {
      commandTimeout: 2000,
      socketTimeout: 2000,
    });
    defer(() => redis.disconnect());
    return use(redis);
  });

/** Whether a key that was set before `harm` is gone after it. */
async function forgets({ rig }: Scene, harm: () => Promise<unknown>): Promise<boolean> {
  const { url } = rig.server("redis");
  await withRedis(url, (redis) => redis.set(WITNESS, ""));
  await harm();
  return (await withRedis(url, (redis) => redis.exists(WITNESS))) === 0;
}

/** Crashes a server and keeps it down. Resolves once it is back, with whether it was still down at the end. */
async function crash(
  { rig, endure }: Scene,
  name: ServerName,
  how: NodeJS.Signals = "SIGKILL",
): Promise<boolean> {
  const { child } = rig.server(name);
  signal(child.pid, how);
  await Promise.all([child.stop(), endure()]);
  const wasDown = !(await child.isReady());
  await child.start();
  return wasDown;
}

const slow = (name: ServerName, title: string, more: Partial<Fault> = {}): Fault => ({
  does: `each round trip to ${title} takes 200 ms`,
  seconds: 8,
  proof: "the link held traffic back",
  async inflict({ rig, endure }) {
    const { link } = rig.server(name);
    const before = link.delayed();
    link.become("slow");
    await endure();
    link.become("healthy");
    return link.delayed() > before;
  },
  ...more,
});

const LOSES_REDIS = { unnoticed: true, harm: { redis: true } };

export const SERVER_FAULTS: Record<string, Fault> = {
  "redis-flush": {
    does: "FLUSHALL",
    seconds: 0,
    proof: "a key was gone",
    inflict: (scene) =>
      forgets(scene, () => withRedis(scene.rig.server("redis").url, (redis) => redis.flushall())),
    ...LOSES_REDIS,
  },
  "redis-restart": {
    does: "kill -9 of Redis, which comes back empty",
    seconds: 3,
    proof: "a key was gone",
    inflict: (scene) => forgets(scene, () => crash(scene, "redis")),
    ...LOSES_REDIS,
  },
  "redis-freeze": {
    does: "Redis is held still, and comes back having missed writes",
    seconds: 6,
    proof: "it answered no ping",
    inflict({ rig, endure }) {
      const { url, child } = rig.server("redis");
      const isSilent = () => fails(withRedis(url, (redis) => redis.ping()));
      return whileFrozen([child.pid], async () => (await Promise.all([isSilent(), endure()]))[0]);
    },
    unnoticed: true,
  },
  "postgres-restart": {
    does: "Postgres stops with no checkpoint, and recovers from its log",
    seconds: 5,
    mendSeconds: 2,
    proof: "it refused a connection",
    inflict: (scene) => crash(scene, "postgres", "SIGQUIT"),
    stopsPostgres: true,
  },
  "kafka-down": {
    does: "kill -9 of Kafka",
    seconds: 30,
    mendSeconds: 10,
    proof: "it refused a connection",
    inflict: (scene) => crash(scene, "kafka"),
    unnoticed: true,
  },
  "slow-postgres": slow("postgres", "Postgres"),
  "slow-redis": slow("redis", "Redis", { unnoticed: true }),
  "slow-kafka": slow("kafka", "Kafka", { unnoticed: true }),
};
