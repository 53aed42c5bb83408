// After a load: is what is stored what the clients were told, and does every member's home, as the running
// service shows it, equal the plain query?
import { isDeepStrictEqual } from "node:util";
import { connect } from "@casebook/platform/api";
import { atLeast, atMost, type Load } from "@casebook/platform/lab";
import { eq, like } from "drizzle-orm";
import { api } from "../src/api.ts";
import { plainHome } from "../src/plain.ts";
import { pending, posts } from "../src/schema.ts";
import { entry, member, run } from "./ledger.ts";

/** Within the cap of a timeline, so that it is Redis that is checked. */
const DEPTH = 200;

export const audit: Load["audit"] = async (db, _userId, ledger, prepared) => {
  const { url, tag } = run.parse(prepared.runs?.[0]);
  const rows = await db
    .select()
    .from(posts)
    .where(like(posts.text, `${tag} %`));
  const unclaimed = new Map(rows.map((row) => [row.text, row]));
  const twice = rows.length - unclaimed.size;

  const writes = { acknowledged: 0, refused: 0, unknown: 0 };
  let missing = 0;
  for await (const line of ledger) {
    const { outcome, authorId, text, id } = entry.parse(line);
    writes[outcome]++;
    const row = unclaimed.get(text);
    if (outcome === "acknowledged" && `${row?.id} ${row?.authorId}` !== `${id} ${authorId}`) missing++;
    if (outcome !== "refused") unclaimed.delete(text);
  }

  const members = member.array().parse(prepared.members);
  let wrongHomes = 0;
  for (const { id, token } of members) {
    const { items } = await connect(url, token)(api.home, { query: { limit: DEPTH } });
    const shown = items.map((post) => post.id);
    if (!isDeepStrictEqual(shown, await plainHome(db, id, DEPTH))) wrongHomes++;
  }

  return {
    summary: `Posts: ${writes.acknowledged} acknowledged, ${writes.refused} refused, ${writes.unknown} unknown. Stored: ${rows.length}. Homes compared: ${members.length}.`,
    claims: [
      atLeast("count", "Posts acknowledged", writes.acknowledged, 1),
      atMost("count", "Posts missing or changed", missing, 0),
      atMost("count", "Posts stored twice, refused or never asked for", twice + unclaimed.size, 0),
      atMost("count", "Fan-outs unfinished", await db.$count(pending), 0),
      atMost("count", "Homes that differ from the plain query", wrongHomes, 0),
    ],
  };
};

export const lose: Load["lose"] = async (tx, ledger) => {
  const post = entry
    .array()
    .parse(ledger)
    .find(({ outcome }) => outcome === "acknowledged");
  await tx.delete(posts).where(eq(posts.id, BigInt(post?.id ?? 0)));
};
