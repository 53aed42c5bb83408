// The news feed. A post commits with its event, and workers push its ID to its followers' timelines in Redis,
// unless it has too many followers: then readers pull it. A read merges the two.
import { count, countersFrom, defineService } from "@casebook/platform/service";
import { z } from "zod";
import { fanoutsTopic } from "./api.ts";
import { cachedBodies } from "./bodies.ts";
import { deliveryOf } from "./delivery.ts";
import { editsOf } from "./edits.ts";
import { fanOut, untilDelivered } from "./fanout.ts";
import { Generation } from "./generation.ts";
import { tiesOf } from "./graph.ts";
import { moments } from "./moment.ts";
import { cachedPeople } from "./people.ts";
import { publisher } from "./publish.ts";
import { queriesOf } from "./queries.ts";
import { Reading } from "./reading.ts";
import { routes } from "./routes.ts";
import { HomeSources } from "./sources.ts";
import { Timelines } from "./timelines.ts";

const THRESHOLD_RULE = "must be a number of followers";

const config = z.object({
  /** An author with more followers than this is pulled, not pushed. */
  FEED_THRESHOLD: z.coerce.number(THRESHOLD_RULE).int(THRESHOLD_RULE).min(0, THRESHOLD_RULE).default(10_000),
  /** A timeline that no one has read for this long is dropped, and no longer pushed to. */
  FEED_IDLE_SECONDS: count.default(3 * 86_400),
  /** Half for posts, and half for people. */
  FEED_CACHE_MB: count.default(64),
});

export const feed = defineService({
  name: "feed",
  migrations: new URL("../migrations", import.meta.url),
  config,
  async start({ config, db, log, metrics, users, openRedis, openEvents }) {
    const redis = await openRedis({ corked: true });
    const timelines = new Timelines(redis, new Generation(db, redis), config.FEED_IDLE_SECONDS);
    const bytesEach = (config.FEED_CACHE_MB * 2 ** 20) / 2;
    const people = cachedPeople(db, redis, log, bytesEach);
    const bodies = cachedBodies(db, redis, log, users, bytesEach);

    const delivery = deliveryOf(db, config.FEED_THRESHOLD);
    const events = await openEvents();
    const outbox = events.outbox("feed");
    const publish = publisher(db, users, outbox, delivery);
    const pusher = events.consume(fanoutsTopic, "feed.timelines", fanOut(timelines, outbox));

    const queries = queriesOf(db);
    const sources = new HomeSources(timelines, people, queries);
    const reading = new Reading({ now: moments(db, { people, bodies }), sources, queries, people, bodies });

    countersFrom(metrics, "cache_reads_total", "Posts, by the tier that answered", "tier", bodies.reads);
    countersFrom(metrics, "feed_pages_total", "Pages, by where their IDs came from", "tier", reading.pages);
    countersFrom(metrics, "feed_pushes_total", "Followers reached by fan-outs", "fate", timelines.pushes);

    return {
      routes: routes({ reading, publish, edits: editsOf(db), graph: tiesOf(db), delivery, users }),
      workers: [outbox, untilDelivered(db, pusher), people, bodies],
    };
  },
});
