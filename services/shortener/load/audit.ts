// After a load: is what is stored what the clients were told? An acknowledged write must be there, a refused
// one must not, and one whose answer was lost may be either.
import { atLeast, atMost, type Load } from "@casebook/platform/lab";
import { eq } from "drizzle-orm";
import { links, tallies } from "../src/schema.ts";
import { entry } from "./ledger.ts";

/** A link's target, null once it is deleted, or undefined if there is no such link. */
type State = string | null | undefined;

export const audit: Load["audit"] = async (db, userId, ledger, _prepared, { unsent = 0 } = {}) => {
  const writes = { acknowledged: 0, refused: 0, unknown: 0 };
  const allowed = new Map<string, State[]>();
  const nameOfCode = new Map<string, string>();
  const clicks = new Map<string, typeof writes>();

  for await (const line of ledger) {
    const noted = entry.parse(line);
    if (noted.type === "click") {
      const counts = clicks.get(noted.code) ?? { acknowledged: 0, refused: 0, unknown: 0 };
      counts[noted.outcome]++;
      clicks.set(noted.code, counts);
      continue;
    }
    writes[noted.outcome]++;
    if (noted.code) nameOfCode.set(noted.code, noted.link);
    const before = allowed.get(noted.link) ?? [undefined];
    allowed.set(
      noted.link,
      { acknowledged: [noted.url], refused: before, unknown: [...before, noted.url] }[noted.outcome],
    );
  }

  const rows = await db
    .select({ code: links.code, url: links.url, clicks: tallies.clicks })
    .from(links)
    .leftJoin(tallies, eq(tallies.code, links.code))
    .where(eq(links.ownerId, BigInt(userId)));

  const stored = new Map<string, State>();
  let [strays, lostClicks, extraClicks, countedClicks] = [0, 0, 0, 0];
  for (const row of rows) {
    const name = nameOfCode.get(row.code) ?? URL.parse(row.url ?? "")?.pathname.slice(1) ?? "";
    if (stored.has(name) || !allowed.has(name)) strays++;
    stored.set(name, row.url);
    const { acknowledged = 0, unknown = 0 } = clicks.get(row.code) ?? {};
    const counted = row.clicks ?? 0;
    lostClicks += Math.max(0, acknowledged - counted);
    extraClicks += Math.max(0, counted - acknowledged - unknown);
    countedClicks += counted;
  }
  const wrong = [...allowed].filter(([name, states]) => !states.includes(stored.get(name))).length;

  return {
    summary: `Writes: ${writes.acknowledged} acknowledged, ${writes.refused} refused, ${writes.unknown} unknown. Stored: ${rows.length} links, ${countedClicks} clicks.`,
    claims: [
      atLeast("count", "Writes acknowledged", writes.acknowledged, 1),
      atMost("count", "Links missing or in the wrong state", wrong, 0),
      atMost("count", "Links stored twice or never asked for", strays, 0),
      atMost("count", "Clicks lost", lostClicks, unsent),
      atMost("count", "Clicks counted twice", extraClicks, 0),
    ],
  };
};

export const lose: Load["lose"] = async (tx, ledger) => {
  const write = entry
    .array()
    .parse(ledger)
    .find(({ type, outcome }) => type === "write" && outcome === "acknowledged");
  await tx.delete(links).where(eq(links.code, write?.code ?? ""));
};
