// People try handles, most of them free. How many of those tries reach Postgres?
import assert from "node:assert/strict";
import { createLog } from "@casebook/platform/flow";
import {
  atLeast,
  concurrently,
  type Experiment,
  scratchDatabase,
  seededRandom,
} from "@casebook/platform/lab";
import { sql } from "drizzle-orm";
import { Availability } from "../src/availability.ts";
import { accounts } from "../src/index.ts";

const TAKEN_SHARE = 0.1;

export const availability: Experiment = async (setup) => {
  const [names, checks] = setup.quick ? [20_000, 500] : [1_000_000, 10_000];
  const { db, queries } = await scratchDatabase(setup, accounts);
  await db.execute(
    sql`insert into accounts.names select 'user' || n, n from generate_series(0, ${names - 1}) as n`,
  );
  await db.execute(sql`analyze accounts.names`);

  /** The filter is built by its first catch-up. Stopped, it holds none, and every name is a "maybe". */
  const arm = (falsePositiveRate?: number) => async () => {
    const checker = new Availability(db, createLog("lab"), falsePositiveRate);
    await (falsePositiveRate ? checker.catchUp() : checker.stop());
    const [random, before] = [seededRandom(1), queries()];
    const seconds = await concurrently(checks, 1, async () => {
      const isTaken = random() < TAKEN_SHARE;
      const { available } = await checker.check(
        `user${Math.floor(random() * names) + (isTaken ? 0 : names)}`,
      );
      assert.equal(available, !isTaken);
    });
    await checker.stop();
    return { "queries per 100": (100 * (queries() - before)) / checks, "checks/s": checks / seconds };
  };

  return {
    method: `${checks.toLocaleString("en-US")} checks, one at a time, against ${names.toLocaleString("en-US")} names. ${100 * TAKEN_SHARE}% are of names that are taken. Every answer is verified, and the filter's own polling is counted.`,
    arms: { "Postgres alone": arm(), "filter at 10%": arm(0.1), "filter at 1%": arm(0.01) },
    claims(median) {
      const saved =
        100 * (1 - median("filter at 1%", "queries per 100") / median("Postgres alone", "queries per 100"));
      return [atLeast("count", "% of queries saved at 1%", saved, 85)];
    },
  };
};
