import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { sql } from "drizzle-orm";
import { bigint, pgTable, text } from "drizzle-orm/pg-core";
import { expect, test } from "vitest";
import { createLog, until } from "../flow/index.ts";
import { afterTest, faultyLink, sandbox } from "../testing/index.ts";
import { Jobs, jobColumns } from "./jobs.ts";
import { openDb } from "./pool.ts";

const { db, env } = await sandbox();
const chores = pgTable("chores", {
  id: bigint({ mode: "number" }).primaryKey(),
  queue: text(),
  ...jobColumns(),
});
await db.execute(sql`
  create table chores (
    id bigint primary key generated always as identity, queue text, result text,
    due_at timestamptz, leased boolean not null default false, fence int not null default 0)`);

async function queueOf(count) {
  const queue = randomUUID();
  const where = sql`queue = ${queue}`;
  await db.execute(
    sql`insert into chores (queue, due_at) select ${queue}, now() from generate_series(1, ${count}::int)`,
  );
  return {
    rows: async () => (await db.execute(sql`select * from chores where ${where}`)).rows,
    set: (change) => db.execute(sql`update chores set ${change} where ${where}`),
    workers(run, { through = db, ...options } = {}) {
      const jobs = new Jobs(through, createLog("test", "silent"), {
        name: "chores",
        key: chores.id,
        where,
        columns: sql`queue`,
        concurrency: 4,
        run: (job, signal) => run(job, (outcome) => finish(job, outcome), signal),
        ...options,
      });
      const finish = (job, outcome) =>
        jobs.release(db, [{ ...job, dueInMs: null, ...outcome }], sql`result = outcome->>'result'`);
      afterTest(() => jobs.stop());
      return jobs;
    },
  };
}

/** Workers that hold one job until they are told to give it up. */
async function holding(queue, options) {
  let held;
  const jobs = queue.workers(async (_job, finish, signal) => {
    held = { finish, signal };
    await once(signal, "abort");
    throw signal.reason;
  }, options);
  jobs.wake();
  return { jobs, ...(await until("a claim", () => held)) };
}

test("instances share the jobs, run each once, and keep to their concurrency", async () => {
  const queue = await queueOf(200);
  const ran = [];
  const peaks = await Promise.all(
    [0, 1].map(async () => {
      let [running, peak] = [0, 0];
      const jobs = queue.workers(async (job, finish) => {
        peak = Math.max(peak, ++running);
        ran.push(job.id);
        await finish({ result: job.queue });
        running--;
      });
      await jobs.catchUp();
      return peak;
    }),
  );
  expect(Math.max(...peaks)).toBe(4);
  expect([ran.length, new Set(ran).size]).toEqual([200, 200]);
  for (const row of await queue.rows())
    expect(row).toMatchObject({ result: row.queue, due_at: null, fence: 1 });
});

test("a job that is put off, or that fails, waits for its time", async () => {
  const queue = await queueOf(2);
  let runs = 0;
  const run = async (_job, finish) =>
    runs++ ? Promise.reject(new Error("No")) : finish({ dueInMs: 60_000 });
  const jobs = queue.workers(run, { leaseMs: 60_000 });
  await jobs.catchUp();
  expect(runs).toBe(2);
  await queue.set(sql`due_at = due_at - interval '1 minute'`);
  await jobs.catchUp();
  expect(runs).toBe(4);
});

test("a job that falls due behind the last claim is found at the next wake", async () => {
  const queue = await queueOf(1);
  const jobs = queue.workers((job, finish) => finish({ result: `run ${job.fence}` }));
  await jobs.catchUp();
  await queue.set(sql`due_at = now() - interval '1 hour'`);
  jobs.wake();
  await until("the second run", async () => (await queue.rows())[0].result === "run 2");
  expect(await queue.rows()).toMatchObject([{ due_at: null }]);
});

test("a worker that has lost its lease cannot write over its successor", async () => {
  const queue = await queueOf(1);
  const slow = await holding(queue, { leaseMs: 600_000 });
  await queue.set(sql`due_at = now()`);
  const successor = await holding(queue);
  expect(await slow.finish({ result: "stale" })).toEqual([]);
  expect(await successor.finish({ result: "fresh" })).toHaveLength(1);
  expect(await successor.finish({ result: "again" })).toEqual([]);
  expect(await queue.rows()).toMatchObject([{ result: "fresh", fence: 2 }]);
});

test("a lease is renewed while its job runs, and the worker is told when it is taken away", async () => {
  const queue = await queueOf(1);
  const { signal } = await holding(queue, { leaseMs: 1500 });
  const [{ due_at: first }] = await queue.rows();
  await until("a renewal", async () => (await queue.rows())[0].due_at > first);
  await queue.set(sql`leased = false, due_at = null`);
  await until("the abort", () => signal.aborted);
  expect(await queue.rows()).toMatchObject([{ due_at: null, fence: 1 }]);
});

test("a worker that is cut off from Postgres gives its job up", async () => {
  const link = await faultyLink(env.DATABASE_URL, afterTest);
  const through = openDb(link.url);
  afterTest(() => through.$client.end());
  const { signal } = await holding(await queueOf(1), { through, leaseMs: 300 });
  link.become("cut");
  await until("the abort", () => signal.aborted);
  expect(signal.reason.message).toBe("The lease was lost");
});

test("an instance that stops hands its jobs back at once", async () => {
  const queue = await queueOf(1);
  await (await holding(queue, { leaseMs: 600_000 })).jobs.stop();
  await queue.workers((_job, finish) => finish({ result: "done" })).catchUp();
  expect(await queue.rows()).toMatchObject([{ result: "done", fence: 2 }]);
});
