// What a snapshot is made of: every phrase that may be suggested, with its score and its most usual spelling.
// A typed phrase counts only once enough different users have typed it. Until then it never leaves Postgres.
import { type Db, transaction } from "@casebook/platform/db";
import { byCodePoint } from "@casebook/text";
import { type Phrase, PhraseList, type Phrases } from "@casebook/trie";
import { sql } from "drizzle-orm";
import { KEEP_DAYS } from "./counts.ts";
import { counts, imports, parts } from "./schema.ts";

const HALF_LIFE_DAYS = 7;
const ROWS_AT_ONCE = 10_000;

type Share = { key: string; text: string; score: number };

/** Each day's votes and each imported row is a share of a phrase's score. They come sorted, so one pass sums them. */
const sharesOf = (today: number, minUsers: number) => sql`
  select * from (
    select key, text, users * power(0.5, greatest(${today} - day, 0) / ${HALF_LIFE_DAYS}::float8) as score
    from (
      select *, sum(users) over (partition by key) as all_users from ${counts}
      where users > 0 and day > ${today - KEEP_DAYS}) as typed
    where all_users >= ${minUsers}
    union all
    select unnest(keys), unnest(texts), unnest(parts.counts)
    from ${parts} join ${imports} on imports.id = import_id where imports.rows is not null) as shares
  order by key collate "C"`;

export function readPhrases(db: Db, minUsers: number): Promise<Phrases> {
  return transaction(db, async (tx) => {
    const today = Math.floor(Date.now() / 86_400_000);
    await tx.execute(sql`set local work_mem = '64MB'`);
    await tx.execute(sql`declare shares no scroll cursor for ${sharesOf(today, minUsers)}`);

    const list = new PhraseList();
    let shares: Share[] = [];
    for (let more = true; more; ) {
      const { rows } = await tx.execute<Share>(sql.raw(`fetch ${ROWS_AT_ONCE} from shares`));
      for (const row of rows) {
        if (shares[0] && shares[0].key !== row.key) {
          list.add(sum(shares));
          shares = [];
        }
        shares.push(row);
      }
      more = rows.length === ROWS_AT_ONCE;
    }
    if (shares.length > 0) list.add(sum(shares));
    return list.pack();
  });
}

/** Scores are rounded, so that the order in which shares were added cannot decide a tie. */
const rounded = (score: number) => Math.round(score * 100) / 100;

function sum(shares: Share[]): Phrase {
  const [first = { key: "", text: "", score: 0 }] = shares;
  if (shares.length === 1) return { ...first, score: rounded(first.score) };
  const spellings = new Map<string, number>();
  let total = 0;
  for (const { text, score } of shares) {
    spellings.set(text, (spellings.get(text) ?? 0) + score);
    total += score;
  }
  const [[text = ""] = []] = [...spellings].sort(
    ([a, usesOfA], [b, usesOfB]) => rounded(usesOfB) - rounded(usesOfA) || byCodePoint(a, b),
  );
  return { key: first.key, text, score: rounded(total) };
}
