// After a load: is each phrase counted once for each user who was told that it was taken? A search whose answer was
// lost may be counted or not, and a refused one must not be.
import { atLeast, atMost, type Load, type Prepared } from "@casebook/platform/lab";
import { sql, sum } from "drizzle-orm";
import { z } from "zod";
import { foldedOf, keyOf } from "../src/keys.ts";
import { counts } from "../src/schema.ts";
import { keptSnapshots } from "../src/snapshots.ts";
import { entry, LOCALE } from "./ledger.ts";

/** Of the script's iterations. */
const SEARCH_SHARE = 0.06;

function isOfRun(prepared: Prepared) {
  const { mark } = z.object({ mark: z.string() }).parse(prepared.run?.[0]);
  return sql`starts_with(${counts.key}, ${keyOf(LOCALE, mark)})`;
}

export const audit: Load["audit"] = async (db, _userId, ledger, prepared, { unsent = 0 } = {}) => {
  const searches = { acknowledged: 0, refused: 0, unknown: 0 };
  const users = new Map<string, { surely: Set<number>; maybe: Set<number> }>();
  const rebuilds: number[] = [];

  for await (const line of ledger) {
    const noted = entry.parse(line);
    if (noted.type === "rebuild") {
      rebuilds.push(noted.version);
      continue;
    }
    searches[noted.outcome]++;
    const ofPhrase = users.get(noted.text) ?? { surely: new Set(), maybe: new Set() };
    if (noted.outcome === "acknowledged") ofPhrase.surely.add(noted.user);
    if (noted.outcome !== "refused") ofPhrase.maybe.add(noted.user);
    users.set(noted.text, ofPhrase);
  }

  const rows = await db
    .select({ key: counts.key, users: sum(counts.users).mapWith(Number) })
    .from(counts)
    .where(isOfRun(prepared))
    .groupBy(counts.key);
  const stored = new Map(rows.map((row) => [foldedOf(row.key), row.users]));

  let [lost, extra, votes] = [0, 0, 0];
  for (const text of new Set([...users.keys(), ...stored.keys()])) {
    const counted = stored.get(text) ?? 0;
    lost += Math.max(0, (users.get(text)?.surely.size ?? 0) - counted);
    extra += Math.max(0, counted - (users.get(text)?.maybe.size ?? 0));
    votes += counted;
  }
  const [newest] = await keptSnapshots(db);
  const unbuilt = rebuilds.filter((version) => version > (newest?.version ?? 0)).length;

  return {
    summary: `Searches: ${searches.acknowledged} acknowledged, ${searches.refused} refused, ${searches.unknown} unknown. Stored: ${votes} votes for ${stored.size} phrases.`,
    claims: [
      atLeast("count", "Searches acknowledged", searches.acknowledged, 1),
      atMost("count", "Users lost", lost, Math.ceil(unsent * SEARCH_SHARE)),
      atMost("count", "Users counted twice or never heard from", extra, 0),
      atLeast("count", "Rebuilds asked for while people typed", rebuilds.length, 1),
      atMost("count", "Rebuilds never done", unbuilt, 0),
    ],
  };
};

export const lose: Load["lose"] = (tx, _ledger, prepared) =>
  tx.execute(sql`
    delete from ${counts} where ctid = (select ctid from ${counts} where ${isOfRun(prepared)} order by users desc limit 1)`);
