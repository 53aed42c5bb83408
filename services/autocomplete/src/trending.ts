// The phrases that most users have searched for in the last ten minutes. Each instance sketches the votes that it
// counts, a minute at a time, and shares the heaviest; every instance sums what all have shared. A sketch can be too
// high, so it only nominates: a phrase is shown once the votes themselves say that enough users typed it.
import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { type Db, prepared } from "@casebook/platform/db";
import { batched, every, type Log, type Worker } from "@casebook/platform/flow";
import { HeaviestKeys } from "@casebook/sketches";
import { byRank, type Phrase } from "@casebook/trie";
import { sql } from "drizzle-orm";
import { type Vote, WINDOW_MINUTES } from "./counts.ts";
import { heaviest, votes } from "./schema.ts";

export const TRENDING = 100;
/** A phrase in the top hundred of the window need not be in that of each minute, so a sketch keeps more. */
export const SKETCH = { keys: 4 * TRENDING, width: 2 ** 14 };
/** Twice what is shown, as some may turn out to be blocked or overestimated. */
const NOMINEES = 2 * TRENDING;
/** This many of a nominee's votes are read, to confirm it and to choose its spelling. */
const SAMPLE = 32;
const SHARE_MS = 1000;

interface Sketch {
  id: string;
  minute: number;
  locale: string;
  keys: HeaviestKeys;
  isShared: boolean;
}

const thisMinute = () => Math.floor(Date.now() / 60_000);

/** Far cheaper than planning the merge, which an idle instance would otherwise do every second. */
const anyShared = prepared(sql`select from ${heaviest} where minute > ${sql.placeholder("tooOld")} limit 1`);

export class Trending implements Worker {
  /** By locale, best first, with the number of users as the score. It is replaced only when it changes. */
  current = new Map<string, Phrase[]>();
  readonly #db: Db;
  readonly #minUsers: number;
  readonly #size: typeof SKETCH;
  readonly #poller: Worker;
  readonly #sketches = new Map<string, Sketch>();

  constructor(db: Db, log: Log, minUsers: number, size = SKETCH) {
    this.#db = db;
    this.#minUsers = minUsers;
    this.#size = size;
    this.#poller = every(SHARE_MS, "Following trends", log, () => this.catchUp());
  }

  add(cast: Vote[]): void {
    const tooOld = thisMinute() - WINDOW_MINUTES;
    for (const { key, locale, minute } of cast) {
      if (minute <= tooOld) continue;
      const sketch = this.#sketchOf(minute, locale);
      sketch.keys.add(key);
      sketch.isShared = false;
    }
  }

  readonly catchUp = batched<void, void>(async (callers) => {
    await this.#share();
    const merged = await this.#merge();
    if (!isDeepStrictEqual(merged, this.current)) this.current = merged;
    return callers;
  });

  async stop(): Promise<void> {
    await this.#poller.stop();
    await this.#share().catch(() => {});
  }

  #sketchOf(minute: number, locale: string): Sketch {
    const name = `${minute} ${locale}`;
    const sketch = this.#sketches.get(name) ?? {
      id: randomUUID(),
      minute,
      locale,
      keys: new HeaviestKeys(this.#size.keys, this.#size.width),
      isShared: false,
    };
    this.#sketches.set(name, sketch);
    return sketch;
  }

  /** A past minute's sketch is dropped once it is shared. A vote that comes later still starts another. */
  async #share(): Promise<void> {
    for (const [name, sketch] of this.#sketches) {
      const { id, minute, locale } = sketch;
      if (!sketch.isShared) {
        const keys = sketch.keys.top();
        sketch.isShared = true;
        await this.#db
          .insert(heaviest)
          .values({ id, minute, locale, keys })
          .onConflictDoUpdate({ target: heaviest.id, set: { keys } })
          .catch((error) => {
            sketch.isShared = false;
            throw error;
          });
      }
      if (sketch.isShared && minute < thisMinute()) this.#sketches.delete(name);
    }
  }

  /** Where the sample holds all of a phrase's votes, their number replaces the estimate. */
  async #merge(): Promise<Map<string, Phrase[]>> {
    const tooOld = thisMinute() - WINDOW_MINUTES;
    if ((await anyShared(this.#db, { tooOld })).length === 0) return new Map();
    const inWindow = sql`minute > ${tooOld}`;
    const sample = Math.max(SAMPLE, this.#minUsers);
    const { rows } = await this.#db.execute<{ locale: string; key: string; text: string; score: number }>(sql`
      select locale, key, text, (case when users < ${sample} then users else greatest(users, estimate) end)::int as score
      from (
        select locale, key, sum(count) as estimate,
               row_number() over (partition by locale order by sum(count) desc, key collate "C") as place
        from ${heaviest}, json_to_recordset(keys) as shared (key text, count int)
        where ${inWindow} group by locale, key having sum(count) >= ${this.#minUsers}) as nominees,
      lateral (
        select count(*) as users, mode() within group (order by text collate "C") as text
        from (select text from ${votes} where key = nominees.key and ${inWindow} limit ${sample}) as sample) as exact
      where place <= ${NOMINEES} and users >= ${this.#minUsers}`);

    const byLocale = new Map<string, Phrase[]>();
    for (const { locale, ...phrase } of rows.sort(byRank)) {
      if (!byLocale.get(locale)?.push(phrase)) byLocale.set(locale, [phrase]);
    }
    return byLocale;
  }
}
