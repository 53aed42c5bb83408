// HTTP in, HTTP out.
import type { Db } from "@casebook/platform/db";
import type { Caller, Identity } from "@casebook/platform/identity";
import { handle } from "@casebook/platform/service";
import { api, type Role } from "./api.ts";
import type { Blocks } from "./blocks.ts";
import { type Commit, commitOne, restore } from "./commits.ts";
import { frameOf, readFrames } from "./content.ts";
import { listDevices, registerDevice } from "./devices.ts";
import { downloader, sendBytes } from "./download.ts";
import { changesAfter, readCursor } from "./journal.ts";
import type { Namespaces } from "./namespaces.ts";
import type { Polls } from "./polls.ts";
import type { Sharing } from "./sharing.ts";
import { bodyOf, uploader } from "./upload.ts";
import { describeLists, listBlocks, listFiles, listVersions } from "./versions.ts";

interface Parts {
  db: Db;
  identity: Identity;
  namespaces: Namespaces;
  sharing: Sharing;
  blocks: Blocks;
  commit: Commit;
  polls: Polls;
}

export function routes({ db, identity, namespaces, sharing, blocks, commit, polls }: Parts) {
  const as = (role: Role, { caller, params }: { caller: Caller; params: { id: string } }) =>
    namespaces.open(caller.userId, params.id, role);
  const upload = uploader(db, blocks, commit);
  const download = downloader(db, blocks);

  return [
    handle(api.createNamespace, async ({ caller, body, res }) => {
      const { id, isNew } = await namespaces.create(caller.userId, body.name, body.chunking);
      if (!isNew) res.status(200);
      return namespaces.describe(caller.userId, id);
    }),
    handle(api.listNamespaces, ({ caller, query }) => namespaces.list(caller.userId, query)),
    handle(api.getNamespace, ({ caller, params }) => namespaces.describe(caller.userId, params.id)),
    handle(api.setQuota, ({ params, body }) => namespaces.setQuota(params.id, body.bytes)),

    handle(api.share, async (call) =>
      sharing.share(await as("owner", call), call.body.handle, call.body.role),
    ),
    handle(api.listMembers, async (call) => sharing.list(await as("reader", call), call.query)),
    handle(api.unshare, async (call) => {
      const { userId } = call.params;
      await sharing.unshare(await as(userId === call.caller.userId ? "reader" : "owner", call), userId);
    }),

    handle(api.registerDevice, ({ caller, params, body }) =>
      registerDevice(db, caller.userId, params.id, body.name),
    ),
    handle(api.listDevices, ({ caller, query }) => listDevices(db, caller.userId, query)),

    handle(api.listFiles, async (call) => listFiles(db, (await as("reader", call)).id, call.query)),
    handle(api.listVersions, async (call) => listVersions(db, (await as("reader", call)).id, call.query)),
    handle(api.listBlocks, async (call) =>
      listBlocks(db, (await as("reader", call)).id, call.params.version, call.query),
    ),
    handle(api.upload, async (call) => upload(await as("writer", call), call.query, call.req)),
    handle(api.download, async (call) => download(await as("reader", call), call.query, call.req, call.res)),
    handle(api.restore, async (call) => restore(db, commit, await as("writer", call), call.params.version)),
    handle(api.deleteFile, async (call) => {
      await commitOne(commit, await as("writer", call), { kind: "deleted", ...call.query });
    }),

    handle(api.findMissing, async (call) => ({
      missing: await blocks.findMissing(await as("writer", call), call.body.hashes),
    })),
    handle(api.putBlocks, async (call) => blocks.put(await as("writer", call), readFrames(bodyOf(call.req)))),
    handle(api.readBlocks, async (call) => {
      const namespace = await as("reader", call);
      async function* frames() {
        for await (const block of blocks.read(namespace, call.body.hashes)) if (block) yield frameOf(block);
      }
      await sendBytes(call.res, frames());
    }),
    handle(api.readLists, async (call) => ({
      lists: await describeLists(db, (await as("reader", call)).id, call.body.versions),
    })),
    handle(api.commit, async (call) => {
      const { made, ...rest } = await commit({ namespace: await as("writer", call), ...call.body });
      return { versions: made.slice(0, call.body.changes.length).map(({ version }) => version), ...rest };
    }),

    handle(api.changes, async (call) => {
      const { cursor, limit, wait } = call.query;
      const namespace = await as("reader", call);
      const page = await changesAfter(db, namespace.id, cursor, limit);
      if (page.items.length > 0 || wait === 0) return page;
      await polls.wait(namespace, readCursor(page.cursor).position, 1000 * wait, call.res);
      // The caller may have been signed out or removed while it waited.
      await identity.recheck(call.caller);
      return changesAfter(db, (await as("reader", call)).id, page.cursor, limit);
    }),
  ];
}
