// The central promise: on two instances, every prefix gets the top ten that brute force over a plain model gives.
import { skip } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import fc from "fast-check";
import { expect, test } from "vitest";
import { api } from "./api.ts";
import { autocompletes, catchUp, MIN_USERS } from "./testing.ts";
import { upload } from "./upload.ts";

const box = await autocompletes();
const instances = [await box.instance(), await box.instance()];
await box.holdBuilds();

/** Each letter, and the ways to write it. */
const LETTERS = { a: ["a", "A", "á"], b: ["b", "Ｂ"], 日: ["日"] };
const spelled = (maxLength) =>
  fc
    .array(fc.tuple(fc.constantFrom("a", "a", "b", "日"), fc.nat(5)), { minLength: 1, maxLength })
    .map((letters) => ({
      key: letters.map(([letter]) => letter).join(""),
      text: letters.map(([letter, way]) => LETTERS[letter][way % LETTERS[letter].length]).join(""),
    }));
const change = fc.record({
  action: fc.constantFrom("search", "search", "search", "search", "import", "block", "unblock"),
  on: fc.nat(1),
  phrase: spelled(2),
  users: fc.array(fc.integer({ min: 1, max: 5 }), { minLength: 1, maxLength: 4 }),
  rows: fc.array(fc.tuple(spelled(4), fc.constantFrom(0, 1, 1, 2, 3, 500)), { minLength: 10, maxLength: 30 }),
});
const round = fc.record({
  minutesLater: fc.constantFrom(0, 4, 10, 1440, 7 * 1440, 25 * 1440),
  changes: fc.array(change, { minLength: 6, maxLength: 14 }),
  shards: fc.option(fc.integer({ min: 1, max: 6 }), { freq: 3 }),
});

const minuteNow = () => Math.floor(Date.now() / 60_000);
const rounded = (score) => Math.round(100 * score) / 100;
const inOrder = (a, b) => b.score - a.score || Buffer.compare(Buffer.from(a.key), Buffer.from(b.key));

/** Sums the weights of each key, and picks its heaviest spelling. */
function ranked(shares) {
  return [...new Set(shares.map(({ key }) => key))].map((key) => {
    const own = shares.filter((share) => share.key === key);
    const sum = (some) => rounded(some.reduce((total, { weight }) => total + weight, 0));
    const spellings = own.map(({ text }) => ({
      key: text,
      score: sum(own.filter((share) => share.text === text)),
    }));
    return { key, text: spellings.sort(inOrder)[0].key, score: sum(own) };
  });
}
const shared = (votes) =>
  votes.filter(({ key }) => votes.filter((vote) => vote.key === key).length >= MIN_USERS);

test("suggestions and trends agree with brute force", { timeout: 240_000 }, async () => {
  const seen = { fullLists: 0, trends: 0, hidden: 0 };

  const property = fc.asyncProperty(fc.array(round, { minLength: 4, maxLength: 4 }), async (rounds) => {
    // Every vote so far has expired by then.
    skip(40 * 86_400_000);
    await box.db.execute(sql`delete from autocomplete.imports`);
    await box.db.execute(
      sql`delete from autocomplete.blocked; update autocomplete.control set blocklist = blocklist + 1`,
    );
    await box.build();
    const [votes, imported, blocked] = [new Map(), [], new Set()];
    let snapshot = [];

    for (const { minutesLater, changes, shards } of rounds) {
      skip(minutesLater * 60_000);
      const minute = minuteNow();
      for (const { action, on, phrase, users, rows } of changes) {
        const { operate } = instances[on];
        if (action === "search") {
          // A user keeps to one instance, so that their own searches stay in order.
          for (const user of users) {
            await instances[user % 2].search([user], phrase.text);
            const id = `${user} ${phrase.key}`;
            if (!(votes.get(id)?.minute > minute - 10)) votes.set(id, { ...phrase, minute });
          }
        } else if (action === "import") {
          await upload(
            operate,
            { name: "model" },
            rows.map(([{ text }, count]) => ({ text, count })),
          );
          imported.push(...rows.map(([row, weight]) => ({ ...row, weight })));
        } else {
          await (action === "block"
            ? operate(api.block, { body: { text: phrase.text } })
            : operate(api.unblock, { query: { text: phrase.text } }));
          blocked[action === "block" ? "add" : "delete"](phrase.key);
        }
      }
      // The barrier waits for any snapshot that an import has asked for.
      const isBuilt = shards || changes.some(({ action }) => action === "import");
      if (isBuilt) await box.build();
      await catchUp(instances);
      if (isBuilt) await box.build(shards ?? 4);
      if (isBuilt) await Promise.all(instances.map((instance) => instance.catchUp()));

      const ageOf = (vote) => Math.floor(minute / 1440) - Math.floor(vote.minute / 1440);
      const kept = shared([...votes.values()].filter((vote) => ageOf(vote) < 30));
      if (isBuilt)
        snapshot = ranked([
          ...imported,
          ...kept.map((vote) => ({ ...vote, weight: 0.5 ** (ageOf(vote) / 7) })),
        ]);
      const recent = shared([...votes.values()].filter((vote) => vote.minute > minute - 10));
      const trends = ranked(recent.map((vote) => ({ ...vote, weight: 1 })));
      const all = [...snapshot, ...trends.map((trend) => ({ ...trend, score: 144 * trend.score }))].sort(
        inOrder,
      );
      const shown = (phrases) =>
        phrases
          .filter(
            (phrase) => !blocked.has(phrase.key) && phrases.find(({ key }) => key === phrase.key) === phrase,
          )
          .map(({ text, score }) => ({ text, score }));

      for (const instance of instances) {
        expect(await instance.trending()).toEqual(shown(trends.sort(inOrder)));
        for (const prefix of ["", "a", "b", "日", "aa", "ab", "a日", "ba", "aaa", "c"]) {
          const expected = shown(all.filter(({ key }) => key.startsWith(prefix))).slice(0, 10);
          expect(await instance.suggest(prefix.toUpperCase())).toEqual(expected);
          if (expected.length === 10) seen.fullLists++;
        }
      }
      seen.trends += trends.length;
      seen.hidden += all.filter(({ key }) => blocked.has(key)).length;
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 3, endOnFailure: true });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(5);
});
