import { randomUUID } from "node:crypto";
import { transaction } from "@casebook/platform/db";
import { Events, openEventLog } from "@casebook/platform/events";
import { Forwarding, RETRY_HEADER } from "@casebook/platform/service";
import { afterTest, log } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import fc from "fast-check";
import { expect, test } from "vitest";
import { api, clicksTopic } from "./api.ts";
import { Clicks } from "./clicks.ts";
import { tallies } from "./schema.ts";
import { countClicks, readTallies } from "./stats.ts";
import { Tally } from "./tally.ts";
import { shorteners } from "./testing.ts";

const box = await shorteners();
const one = await box.instance();
const eventLog = await openEventLog(box.env, log);
box.defer(() => eventLog.close());

const newCode = async () =>
  (await one.call(api.createLink, { body: { url: `https://example.com/${randomUUID()}` } })).code;
async function statsOf(code, query) {
  await one.catchUp();
  return one.call(api.getStats, { params: { code }, query });
}
const from = (address) => new Forwarding(box.env.CASEBOOK_SECRET).headersFor(address);

test("clicks become a total, a series, referrers and visitors, which a Redis flush does not reset", async () => {
  const code = await newCode();
  expect(await statsOf(code)).toEqual({ clicks: 0, visitors: 0, series: [], referrers: [] });
  for (let round = 0; round < 2; round++) {
    for (let i = 0; i < 30; i++) {
      await one.visit(code, {
        headers: { ...from(`203.0.113.${i}`), referer: i < 20 ? "https://News.example/a?secret=1" : "" },
      });
    }
    await one.catchUp();
    await box.flushRedis();
  }
  const stats = await statsOf(code, { interval: "minute" });
  expect(stats).toMatchObject({
    clicks: 60,
    referrers: [
      { host: "news.example", clicks: 40 },
      { host: "(direct)", clicks: 20 },
    ],
  });
  expect(Math.abs(stats.visitors - 30)).toBeLessThanOrEqual(4);
  expect(stats.series.reduce((sum, bucket) => sum + bucket.clicks, 0)).toBe(60);
});

test("no address, browser or referring path reaches the log or the database", async () => {
  const code = await newCode();
  await one.visit(code, {
    headers: { ...from("198.51.100.77"), "user-agent": "Telltale/1", referer: "https://a.example/private" },
  });
  await one.catchUp();
  const records = [];
  afterTest(eventLog.subscribe(clicksTopic.name, "spy", async (batch) => void records.push(...batch)).stop);
  await eventLog.catchUp(clicksTopic.name, "spy");
  for (const kept of [records, await box.db.select().from(tallies)].map((rows) => JSON.stringify(rows))) {
    expect(kept).toContain(code);
    expect(kept).not.toMatch(/198\.51|Telltale|private/);
  }
});

test("HEAD requests, retries and preview bots are redirected but not counted; curl and odd phones are", async () => {
  const code = await newCode();
  const robots = [
    "Slackbot-LinkExpanding 1.0",
    "facebookexternalhit/1.1",
    "Twitterbot/1.0",
    "WhatsApp/2.23",
    "Mozilla/5.0 (compatible; Discordbot/2.0)",
    "TelegramBot (like TwitterBot)",
  ];
  for (const agent of [...robots, "curl/8.5.0", "Mozilla/5.0 (Linux; Android 11; CUBOT X50)"]) {
    expect((await one.visit(code, { headers: { "user-agent": agent } })).status).toBe(302);
  }
  expect((await one.visit(code, { method: "HEAD" })).status).toBe(302);
  await one.visit(code, { headers: { [RETRY_HEADER]: "1" } });
  expect((await statsOf(code)).clicks).toBe(2);
});

test("a clean stop loses no click", async () => {
  const [code, leaving] = [await newCode(), await box.instance()];
  await Promise.all(Array.from({ length: 100 }, () => leaving.visit(code)));
  await leaving.stop();
  expect((await statsOf(code)).clicks).toBe(100);
});

test("a batch whose acknowledgement was lost is sent again, and counted once", async () => {
  const code = await newCode();
  const real = new Events(eventLog, box.db, log);
  let isLossy = true;
  const lossy = {
    async publish(topic, event) {
      await real.publish(topic, event);
      if (isLossy) throw new Error("The acknowledgement was lost");
    },
  };
  const clicks = new Clicks(lossy, log, () => ({ visitor: 1, referrer: "" }));
  for (let attempt = 0; attempt < 3; attempt++) {
    for (let i = 0; i < 2500; i++) clicks.record(code, {}, Date.now());
    await expect(clicks.catchUp()).rejects.toThrow();
  }
  isLossy = false;
  await clicks.stop();
  expect((await statsOf(code)).clicks).toBe(7500);
});

test.each([
  ["in full batches", () => 0, 1_000_000],
  ["one to a batch", (i) => i * 60_000, 50_000],
])(
  "while the log is down, clicks that wait %s are bounded, and those dropped are counted",
  async (_, timeOf, bound) => {
    let isDown = true;
    const publish = async () => isDown && Promise.reject(new Error("down"));
    const clicks = new Clicks({ publish }, log, () => ({ visitor: 1, referrer: "" }));
    for (let i = 0; i < bound; i++) clicks.record("code", {}, timeOf(i));
    await expect(clicks.catchUp()).rejects.toThrow("down");
    clicks.record("code", {}, 0);
    const { recorded, dropped } = clicks.counts;
    expect([recorded + dropped, recorded > 0.9 * bound, dropped > 1]).toEqual([bound + 1, true, true]);

    isDown = false;
    await clicks.stop();
    clicks.record("code", {}, 0);
    expect(clicks.counts.recorded).toBe(recorded + 1);
  },
);

test("however clicks are batched, appended and folded, and by however many consumers, the tally is the same", async () => {
  const batch = fc.record({ minute: fc.nat(3000), size: fc.integer({ min: 1, max: 70 }), site: fc.nat(3) });
  const property = fc.asyncProperty(fc.array(batch, { minLength: 1, maxLength: 20 }), async (batches) => {
    const [code, plain] = [randomUUID(), new Tally()];
    await Promise.all(
      batches.map(({ minute, size, site }) => {
        const visitors = Array.from({ length: size }, (_, i) => ((minute + i) << 5) | (1 + site));
        const referrer = site ? `site${site}.example` : "";
        for (const visitor of visitors) plain.add(minute, visitor, referrer);
        const data = {
          minute,
          visitors,
          codes: visitors.map(() => code),
          referrers: visitors.map(() => referrer),
        };
        return transaction(box.db, (tx) => countClicks(tx, [{ id: "", key: "0", data }]));
      }),
    );
    const sorted = ({ referrers, ...rest }) => ({
      ...rest,
      referrers: referrers.toSorted((a, b) => a.host.localeCompare(b.host)),
    });
    expect(sorted((await readTallies(box.db, [code])).get(code).toStats("hour"))).toEqual(
      sorted(plain.toStats("hour")),
    );
    const [row] = await box.db.select().from(tallies).where(sql`code = ${code}`);
    expect([row.clicks, row.unfolded.length <= 1200]).toEqual([plain.clicks, true]);
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});
