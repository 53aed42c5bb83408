// Chat. Commands are committed to a log for each conversation, with pointers in its members' inboxes. Every
// device reads those from its own cursor; Redis only tells it sooner.
import { IdLease } from "@casebook/platform/db";
import { count, countersFrom, defineService } from "@casebook/platform/service";
import { z } from "zod";
import { Directory } from "./directory.ts";
import { frameBudget } from "./flood.ts";
import { handshake } from "./handshake.ts";
import { Hub } from "./hub.ts";
import { digests } from "./missed.ts";
import { poller } from "./polls.ts";
import { Presence } from "./presence.ts";
import { routes } from "./routes.ts";
import * as tables from "./schema.ts";
import { Sessions } from "./sessions.ts";
import { Sync } from "./sync.ts";
import { Writer } from "./writer.ts";

export const chat = defineService({
  name: "chat",
  migrations: new URL("../migrations", import.meta.url),
  config: z.object({
    CHAT_HEARTBEAT_MS: count.default(5000),
    CHAT_MAX_CONNECTIONS: count.default(50_000),
  }),
  async start({ config, db, log, metrics, identity, users, openRedis, openEvents }) {
    const outbox = (await openEvents()).outbox("chat");
    const ids = await IdLease.take(db, log, "chat");

    const sync = new Sync(db);
    const hub = new Hub(sync, await openRedis(), await openRedis(), log);
    await hub.catchUp();
    const writer = new Writer(db, outbox, (hints) => hub.tell({ hints }));
    const presence = new Presence(db, config.CHAT_HEARTBEAT_MS);
    const sessions = new Sessions(hub, identity, presence, config.CHAT_MAX_CONNECTIONS, log);

    countersFrom(metrics, "chat_entries_total", "Entries sent to devices, by their way", "way", hub.counts);

    return {
      routes: routes(writer, new Directory(db, ids, users, writer), poller(sync, sessions, presence), db),
      upgrade: handshake(identity, { writer, hub, sessions, presence, allows: frameBudget(), log }),
      handOver: () => sessions.handOver(),
      workers: [sessions, hub, digests(db, outbox, log), outbox, ids],
      expiring: [tables.pointers, tables.heartbeats],
    };
  },
});
