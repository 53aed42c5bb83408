// The notification system. Events, calls and schedules all end in one statement that fills the inbox and queues the
// deliveries. Each channel's workers then take those to a provider, until it accepts them or they run out of tries.
import { openDb } from "@casebook/platform/db";
import { defineService } from "@casebook/platform/service";
import { Counter, Gauge } from "prom-client";
import { openChannels } from "./channels.ts";
import { Contacts } from "./contacts.ts";
import { linkRoutes } from "./link-routes.ts";
import { Links } from "./links.ts";
import { lookout } from "./lookout.ts";
import { Messages } from "./messages.ts";
import { poster } from "./post.ts";
import { Preferences } from "./preferences.ts";
import { openProviders } from "./providers/index.ts";
import { messageRoutes, operatorRoutes, settingRoutes } from "./routes.ts";
import { Mailbox } from "./sandbox/mailbox.ts";
import { sandboxRoutes } from "./sandbox/routes.ts";
import { Schedules } from "./schedules.ts";
import * as tables from "./schema.ts";
import { sender } from "./send.ts";
import { config } from "./settings.ts";
import { sources } from "./sources.ts";
import { Templates } from "./templates.ts";

export const notifications = defineService({
  name: "notifications",
  migrations: new URL("../migrations", import.meta.url),
  config,
  async start({ config, db, log, metrics, users, openEvents }) {
    const [keys] = await db.select().from(tables.keys);
    if (!keys) throw new Error("The table notifications.keys is empty");
    const steps = new Counter({
      name: "notifications_steps_total",
      help: "What has become of deliveries",
      labelNames: ["channel", "event"],
      registers: [metrics],
    });
    const dead = new Gauge({
      name: "notifications_dead_letters",
      help: "Deliveries that ran out of tries, counted up to 1,000. Alert on any",
      registers: [metrics],
    });

    const links = new Links(config.NOTIFICATIONS_ORIGIN, keys.links);
    const mailbox = new Mailbox(db, keys.links);
    const providers = openProviders(config, keys.vapid, links, mailbox, log);
    const { sandboxed, applicationServerKey } = providers;

    const events = await openEvents();
    // The workers' own connections, which no caller can take, and whose plans suit a queue of any length.
    const options = "-c jit=off -c enable_seqscan=off -c plan_cache_mode=force_generic_plan";
    const queue = openDb(String(db.$client.options.connectionString), { max: 6, options });
    const channels = openChannels(queue, log, events, {
      workers: config.NOTIFICATIONS_WORKERS,
      maxTries: config.NOTIFICATIONS_TRIES,
      sandboxed,
      send: providers.send,
      count: (channel, event) => steps.inc({ channel, event }),
    });
    const post = poster(config.NOTIFICATIONS_PER_HOUR, sandboxed, channels.announce);
    const schedules = new Schedules(db, log, post);
    const poll = lookout(db, log, { schedules, wake: channels.wake, noteDead: (count) => dead.set(count) });

    const [messages, preferences, templates] = [new Messages(db), new Preferences(db), new Templates(db)];
    const contacts = new Contacts(db, sandboxed, channels.announce);
    return {
      routes: [
        ...messageRoutes(sender(db, users, templates, post, schedules), messages),
        ...settingRoutes(contacts, preferences, { sandboxed, applicationServerKey }),
        ...linkRoutes(links, messages, preferences),
        ...operatorRoutes(db, users, templates),
        ...sandboxRoutes(mailbox),
      ],
      workers: [
        sources(events, users, post),
        schedules,
        channels,
        poll,
        providers,
        { stop: () => queue.$client.end() },
      ],
      expiring: [tables.deliveries, tables.messages, tables.codes, tables.told, tables.received],
    };
  },
});
