// The URL shortener. Links are written to Postgres and read through the cache; clicks go round through the
// event log and come back as tallies.
import { IdLease } from "@casebook/platform/db";
import { count, countersFrom, defineService, httpOrigin, port } from "@casebook/platform/service";
import { z } from "zod";
import { clicksTopic, SHORT_PREFIX } from "./api.ts";
import { Clicks } from "./clicks.ts";
import { CODE_LAYOUT, hashedCodes, snowflakeCodes } from "./codes.ts";
import { linkCreator } from "./create.ts";
import { Links } from "./links.ts";
import { redirector } from "./redirect.ts";
import { routes } from "./routes.ts";
import * as tables from "./schema.ts";
import { countClicks } from "./stats.ts";
import { cachedTargets } from "./targets.ts";
import { visitOf } from "./visit.ts";

const config = z.object({
  /** What short URLs start with. */
  SHORTENER_ORIGIN: httpOrigin,
  /** Set when this instance holds that origin itself. Otherwise the gateway does. */
  SHORTENER_PORT: port.optional(),
  SHORTENER_CODES: z.enum(["snowflake", "hash"], "must be snowflake or hash").default("snowflake"),
  SHORTENER_CACHED_LINKS: count.default(120_000),
});

export const shortener = defineService({
  name: "shortener",
  migrations: new URL("../migrations", import.meta.url),
  config,
  async start({ config, db, log, metrics, timings, forwarding, openRedis, openEvents }) {
    const [keys] = await db.select().from(tables.keys);
    if (!keys) throw new Error("The table shortener.keys is empty");

    const ids = await IdLease.take(db, log, "shortener.codes", CODE_LAYOUT);
    const codes =
      config.SHORTENER_CODES === "hash" ? hashedCodes(keys.codes) : snowflakeCodes(ids, keys.codes);
    const targets = cachedTargets(db, await openRedis(), log, config.SHORTENER_CACHED_LINKS);
    await targets.sync();

    const events = await openEvents();
    const visitorSeed = keys.visitors.readInt32BE();
    const clicks = new Clicks(events, log, (req) => visitOf(req, forwarding.clientAddress(req), visitorSeed));
    const counter = events.consume(clicksTopic, "shortener.tallies", countClicks);

    countersFrom(metrics, "cache_reads_total", "Lookups, by the tier that answered", "tier", targets.reads);
    countersFrom(
      metrics,
      "shortener_clicks_total",
      "Redirects, by what became of the click",
      "fate",
      clicks.counts,
    );

    const redirect = redirector(targets, clicks, timings, log);
    return {
      routes: routes(linkCreator(db, codes), new Links(db, targets), db, config.SHORTENER_ORIGIN),
      intercept(req, res) {
        if (!req.url?.startsWith(`${SHORT_PREFIX}/`)) return false;
        redirect(req, res);
        return true;
      },
      secondOrigin: config.SHORTENER_PORT ? { port: config.SHORTENER_PORT, listener: redirect } : undefined,
      workers: [clicks, counter, targets, ids],
    };
  },
});
