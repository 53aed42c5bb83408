import { migrate, transaction } from "@casebook/platform/db";
import { log, sandbox, skip } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { countQueries } from "./counts.ts";
import { autocomplete } from "./index.ts";
import { Trending } from "./trending.ts";

const { db, env, defer } = await sandbox();
await migrate(env.DATABASE_URL, autocomplete);

function start(size) {
  const trending = new Trending(db, log, 3, size);
  defer(() => trending.stop());
  return trending;
}

async function search(trending, locale, text, users, firstUser = 0) {
  const queries = Array.from({ length: users }, (_, n) => ({ locale, text, voter: String(firstUser + n) }));
  const data = { minute: Math.floor(Date.now() / 60_000), queries };
  trending.add(await transaction(db, (tx) => countQueries(tx, [{ key: "0", data }])));
}

test("a phrase that a sketch overestimates does not trend on that alone", async () => {
  const everyKeyCollides = start({ keys: 100, width: 1 });
  await search(everyKeyCollides, "en", "popular", 20);
  await search(everyKeyCollides, "en", "private", 1);
  await everyKeyCollides.catchUp();
  expect(everyKeyCollides.current.get("en")).toEqual([{ key: "en:popular", text: "popular", score: 20 }]);
});

test("counts are summed over instances and minutes, and outlast the instance that made them", async () => {
  const [one, other] = [start(), start()];
  await search(one, "de", "Wetter", 40);
  await one.stop();
  skip(60_000);
  await search(other, "de", "Wetter", 40, 30);
  await other.catchUp();
  expect(other.current.get("de")).toEqual([{ key: "de:wetter", text: "Wetter", score: 70 }]);
});
