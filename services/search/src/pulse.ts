// All that an idle instance does: one query a second, which finds what other instances, or the dead, have left for it.
import { type Db, prepared } from "@casebook/platform/db";
import { every, type Log, type Worker } from "@casebook/platform/flow";
import { sql } from "drizzle-orm";
import type { Crawler } from "./crawler/crawler.ts";
import { end, isOverdue } from "./crawler/crawls.ts";
import { writing } from "./crawler/pages.ts";
import { hasWork, type Indexer } from "./indexer.ts";
import { chores, control, crawls, hosts } from "./schema.ts";
import type { Shelf } from "./shelf.ts";

const POLL_MS = 1000;

const look = prepared<{
  layout: number;
  ended: number[];
  overdue: boolean;
  host: boolean;
  chore: boolean;
}>(sql`
  select layout::float8,
         array(select id::float8 from ${crawls} where id = any(${sql.placeholder("kept")}) and ended_by is not null) as ended,
         exists (select from ${crawls} where ${isOverdue}) as overdue,
         exists (select from ${hosts} where due_at <= now()) as host,
         exists (select from ${chores} where due_at <= now() and ${hasWork}) as chore
  from ${control}`);

export function pulse(db: Db, log: Log, crawler: Crawler, indexer: Indexer, shelf: Shelf): Worker {
  const poller = every(POLL_MS, "Looking for work", log, async () => {
    const [due] = await look(db, { kept: crawler.crawlIds });
    if (!due) return;
    crawler.letGo(due.ended);
    if (due.overdue) await writing(db, (tx) => end(tx, isOverdue, "maxSeconds"));
    if (due.host) crawler.wake();
    if (due.chore) indexer.wake();
    if (due.layout !== shelf.current?.layout) await shelf.catchUp();
  });
  return { stop: poller.stop, catchUp: () => shelf.catchUp() };
}
