// Chat. Commands are committed to a log for each conversation, with pointers in its members' inboxes. Every
// device reads those from its own cursor; Redis only tells it sooner.
import { IdLease, openDb } from "@casebook/platform/db";
import { count, countersFrom, defineService } from "@casebook/platform/service";
import { z } from "zod";
import { departures } from "./departures.ts";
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
import { typing } from "./typing.ts";
import { Writer } from "./writer.ts";

export const chat = defineService({
  name: "chat",
  migrations: new URL("../migrations", import.meta.url),
  config: z.object({
    CHAT_HEARTBEAT_MS: count.default(5000),
    CHAT_MAX_CONNECTIONS: count.default(20_000),
  }),
  async start({ config, db, log, metrics, timings, identity, users, openRedis, openEvents }) {
    const outbox = (await openEvents()).outbox("chat");
    const ids = await IdLease.take(db, log, "chat");

    const sync = new Sync(db);
    const hub = new Hub(db, sync, await openRedis(), await openRedis(), log);
    await hub.catchUp();
    // Its own connection, so that no slow read holds up a send, and one that need not wait between statements.
    const url = String(db.$client.options.connectionString);
    const writes = openDb(url, { max: 1, idleTimeoutMillis: 0, pipeline: true });
    const writer = new Writer(writes, outbox, (hints) => hub.tell({ hints }));
    // A search may read a long history, and must not take the connections that delivery needs.
    const searches = openDb(url, { max: 2 });
    const presence = new Presence(db, config.CHAT_HEARTBEAT_MS);
    const sessions = new Sessions(hub, identity, presence, config.CHAT_MAX_CONNECTIONS, log);

    const directory = new Directory(db, ids, users, writer);
    const sockets = { writer, sync, sessions, presence, types: typing(db, hub), allows: frameBudget() };
    const missed = [digests(db, outbox, log), departures(db, outbox, log)];
    const pools = [writes, searches].map((pool) => ({ stop: () => pool.$client.end() }));

    countersFrom(metrics, "chat_entries_total", "Entries sent to devices, by their way", "way", hub.counts);

    return {
      routes: routes(writer, directory, poller(sync, sessions, presence), db, searches),
      upgrade: handshake(identity, { ...sockets, timings, log }),
      handOver: () => sessions.handOver(),
      workers: [sessions, hub, ...missed, ...pools, outbox, ids],
      expiring: [tables.pointers, tables.heartbeats],
    };
  },
});
