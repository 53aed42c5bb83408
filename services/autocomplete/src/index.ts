// Autocomplete. Queries go round through the event log into counts; a builder turns counts and imports into
// snapshots; and every answer comes from memory: a snapshot, what is trending, and the blocklist.
import { afterCommit } from "@casebook/platform/db";
import { count, countersFrom, defineService } from "@casebook/platform/service";
import { z } from "zod";
import { queriesTopic } from "./api.ts";
import { Blocklist } from "./blocklist.ts";
import { Builder } from "./builder.ts";
import { countQueries } from "./counts.ts";
import { Imports } from "./imports.ts";
import { keystrokes } from "./keystrokes.ts";
import { Queries } from "./queries.ts";
import { Replicas } from "./replicas.ts";
import { operatorRoutes, searchRoutes } from "./routes.ts";
import * as tables from "./schema.ts";
import { Shelf } from "./shelf.ts";
import { Suggester } from "./suggester.ts";
import { Trending } from "./trending.ts";

const config = z.object({
  /** How many different users must type a phrase before anyone is shown it. */
  AUTOCOMPLETE_MIN_USERS: count.min(2, "must be at least 2").default(5),
  /** Half the trending window, so that a snapshot takes a phrase over before it stops trending. */
  AUTOCOMPLETE_REBUILD_SECONDS: count.default(300),
  AUTOCOMPLETE_SHARDS: count.max(256, "must be at most 256").default(4),
});

export const autocomplete = defineService({
  name: "autocomplete",
  migrations: new URL("../migrations", import.meta.url),
  config,
  async start({ config, secret, db, log, metrics, timings, openEvents, openBlobs }) {
    const minUsers = config.AUTOCOMPLETE_MIN_USERS;
    const [events, blobs] = [await openEvents(), await openBlobs()];

    const queries = new Queries(events, log, secret);
    const trending = new Trending(db, log, minUsers);
    const counter = events.consume(queriesTopic, "autocomplete.counts", async (tx, batches) => {
      const cast = await countQueries(tx, batches);
      afterCommit(tx, () => trending.add(cast));
    });

    const builder = new Builder(db, blobs, log, {
      minUsers,
      shards: config.AUTOCOMPLETE_SHARDS,
      everySeconds: config.AUTOCOMPLETE_REBUILD_SECONDS,
    });
    const shelf = new Shelf(db, blobs, log, () => builder.request(db));
    const blocklist = new Blocklist(db, log);
    const replicas = new Replicas(db, log, () => ({
      blocklist: blocklist.current.revision,
      snapshot: shelf.current?.version ?? 0,
    }));
    // This instance is listed before it reads, so a change that it misses is one that waits for it.
    for (const part of [replicas, shelf, trending, blocklist]) await part.catchUp();

    const suggester = new Suggester(shelf, blocklist, trending);
    const served = { local: 0, trie: 0 };
    countersFrom(metrics, "cache_reads_total", "Lookups, by the tier that answered", "tier", served);
    countersFrom(
      metrics,
      "autocomplete_queries_total",
      "Queries, by what became of them",
      "fate",
      queries.counts,
    );
    countersFrom(
      metrics,
      "autocomplete_snapshots_total",
      "Snapshots read, by how it went",
      "fate",
      shelf.loads,
    );

    return {
      routes: [
        ...searchRoutes(suggester, queries),
        ...operatorRoutes(db, blocklist, new Imports(db, builder), builder, replicas),
      ],
      intercept: keystrokes(suggester, served, timings),
      workers: [queries, counter, trending, builder, shelf, blocklist, replicas],
      expiring: [tables.votes, tables.counts, tables.heaviest, tables.imports, tables.replicas],
    };
  },
});
