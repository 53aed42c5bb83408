// A page of results, in stages: rank in memory, fetch those few documents from Postgres, and cut their snippets.
// An answer is kept for as long as the index stays as it is.
import { unavailable } from "@casebook/platform/api";
import { type Db, isOutage, prepared } from "@casebook/platform/db";
import { excerpt, type Hit, parseQuery, type Query } from "@casebook/postings";
import { sql } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import { analyze } from "./analyzer.ts";
import type { Result } from "./api.ts";
import { documents } from "./schema.ts";
import type { Shelf, View } from "./shelf.ts";

const SNIPPET_LENGTH = 200;
const FETCHED_AT_ONCE = 10;
/** A page of results ends early once its documents have this much text. */
const MAX_TEXT_LENGTH = 2 ** 24;
const KEPT_BYTES = 2 ** 24;
const MAX_STALE_MS = 10 * 60_000;

interface Search {
  q: string;
  limit: number;
  cursor?: string;
}

const readDocuments = prepared<{ id: number; url: string; title: string; text: string }>(sql`
  select id::float8, url, title, text
  from unnest(${sql.placeholder("ids")}::bigint[]) as wanted,
    lateral (select * from ${documents} where id = wanted limit 1) as found`);

export class Results {
  readonly served = { local: 0, index: 0 };
  readonly #db: Db;
  readonly #shelf: Shelf;
  readonly #kept = new LRUCache<string, Buffer>({
    maxSize: KEPT_BYTES,
    sizeCalculation: (json, key) => json.length + 2 * key.length,
  });
  #confirmedAt = Date.now();

  constructor(db: Db, shelf: Shelf) {
    this.#db = db;
    this.#shelf = shelf;
  }

  /** Without Postgres, only answers that were kept can be given. */
  async find(search: Search): Promise<{ json: Buffer; tier: "local" | "index"; isStale: boolean }> {
    let outage: unknown;
    const isFresh = await this.#shelf.confirm().catch((error) => {
      if (!isOutage(error) || Date.now() - this.#confirmedAt > MAX_STALE_MS) throw error;
      outage = error;
    });
    if (isFresh) this.#confirmedAt = Date.now();
    const view = this.#shelf.current;
    if (!view) throw outage ?? unavailable("A segment of the index cannot be read. It is being built again.");

    const key = `${view.layout} ${search.cursor} ${search.limit} ${search.q}`;
    const kept = this.#kept.get(key);
    if (!kept && outage) throw outage;
    // Not a slice of Node's shared pool, which would keep all of that alive.
    const json =
      kept ?? Buffer.from(new TextEncoder().encode(JSON.stringify(await this.#compose(view, search))).buffer);
    if (!kept) this.#kept.set(key, json);
    const tier = kept ? "local" : "index";
    this.served[tier]++;
    return { json, tier, isStale: !isFresh };
  }

  async #compose({ index }: View, { q, limit, cursor = "0" }: Search) {
    const query = parseQuery(q, analyze);
    const first = Number(cursor);
    const hits = index.top(query, first + limit + 1);
    const end = Math.min(hits.length, first + limit);

    const items: Result[] = [];
    let at = first;
    for (let textLength = 0; at < end && textLength < MAX_TEXT_LENGTH; ) {
      const some = hits.slice(at, Math.min(end, at + FETCHED_AT_ONCE));
      const rows = await readDocuments(this.#db, { ids: some.map(({ id }) => id) });
      for (const hit of some) {
        const row = rows.find(({ id }) => id === hit.id);
        if (row) items.push(present(hit, row, query));
        textLength += row?.text.length ?? 0;
      }
      at += some.length;
    }
    return { items, next: at < hits.length ? String(at) : null };
  }
}

function present(
  { score }: Hit,
  { url, title, text }: { url: string; title: string; text: string },
  query: Query,
): Result {
  const snippet = excerpt(text, query, analyze, SNIPPET_LENGTH);
  const highlights = {
    title: excerpt(title, query, analyze, title.length).highlights,
    snippet: snippet.highlights,
  };
  return { url, title: title || url, snippet: snippet.text, score, highlights };
}
