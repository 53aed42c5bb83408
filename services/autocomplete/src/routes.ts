// HTTP in, HTTP out.
import type { ServerResponse } from "node:http";
import { unavailable } from "@casebook/platform/api";
import type { Db } from "@casebook/platform/db";
import { until } from "@casebook/platform/flow";
import { handle } from "@casebook/platform/service";
import { api } from "./api.ts";
import type { Blocklist } from "./blocklist.ts";
import type { Builder } from "./builder.ts";
import type { Imports } from "./imports.ts";
import type { Queries } from "./queries.ts";
import type { Replicas } from "./replicas.ts";
import { control } from "./schema.ts";
import { keptSnapshots } from "./snapshots.ts";
import type { Suggester } from "./suggester.ts";

const SPREAD_MS = 8000;

export function searchRoutes(suggester: Suggester, queries: Queries) {
  function viewFor(res: ServerResponse) {
    const fresh = suggester.fresh();
    res.setHeader("server-timing", fresh ? "cache;desc=trie" : "cache;desc=trie, stale");
    return fresh ?? suggester.evenIfStale();
  }

  return [
    handle(api.suggest, async ({ query, res }) => viewFor(res).suggest(query.locale, query.q)),
    handle(api.trending, async ({ query, res }) => viewFor(res).trending(query.locale)),
    handle(api.recordQuery, async ({ caller, body }) =>
      queries.record(caller.userId, body.locale, body.text),
    ),
  ];
}

export function operatorRoutes(
  db: Db,
  blocklist: Blocklist,
  imports: Imports,
  builder: Builder,
  replicas: Replicas,
) {
  async function everywhere(revision: number): Promise<void> {
    await blocklist.catchUp();
    const hasSpread = async () => (await replicas.oldest()).blocklist >= revision;
    await until("every instance", hasSpread, SPREAD_MS).catch((error) => {
      throw unavailable("The change is stored, but not every instance is known to have it.", error);
    });
  }

  return [
    handle(api.block, async ({ body }) => everywhere(await blocklist.block(body.text))),
    handle(api.unblock, async ({ query }) => everywhere(await blocklist.unblock(query.text))),
    handle(api.listBlocked, ({ query }) => blocklist.list(query)),

    handle(api.beginImport, ({ body }) => imports.begin(body.name, body.locale)),
    handle(api.putPart, ({ params, body }) => imports.putPart(params.id, params.number, body.phrases)),
    handle(api.commitImport, async ({ params, body }) => ({
      version: await imports.commit(params.id, body.parts),
    })),
    handle(api.deleteImport, async ({ params }) => ({ version: await imports.delete(params.id) })),
    handle(api.listImports, ({ query }) => imports.list(query)),

    handle(api.rebuild, async () => ({ version: await builder.request(db) })),
    handle(api.status, async () => {
      const [{ wanted = 0, failure = null } = {}] = await db.select().from(control);
      const [newest] = await keptSnapshots(db);
      const latest = newest && {
        version: newest.version,
        phrases: newest.phrases,
        bytes: newest.bytes,
        builtAt: newest.builtAt.toISOString(),
      };
      return { wanted, served: (await replicas.oldest()).snapshot, failure, latest: latest ?? null };
    }),
  ];
}
