// Drives for tests: instances in this process that share one sandbox, and users with a namespace on them.
import { randomUUID } from "node:crypto";
import { readdirSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { BlockList, diff, ListBuilder } from "@casebook/chunking";
import { connect } from "@casebook/platform/api";
import type { Defer } from "@casebook/platform/flow";
import { sandbox } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import { api, HOME } from "./api.ts";
import { connectFiles } from "./client.ts";
import { blockOf, frameOf } from "./content.ts";
import { drive } from "./index.ts";
import { Remote } from "./sync/remote.ts";

export const hashOf = (content: string | Buffer) => blockOf(Buffer.from(content)).hash;

/** The pieces of a file that is made of these blocks. */
export function piecesOf(...blocks: string[]) {
  const builder = new ListBuilder();
  for (const block of blocks) builder.add(blockOf(Buffer.from(block)));
  return diff(new BlockList(), builder.list);
}

export async function drives(settings: NodeJS.ProcessEnv = {}, defer?: Defer) {
  const box = await sandbox(defer);
  const { db, env } = box;
  // Small blocks, so that small files have many.
  const instance = () => box.start(drive, { DRIVE_BLOCK_KB: "4", ...settings });
  const first = await instance();

  /** A user's calls to one namespace, on one instance. */
  function access(token: string, id: string, url = first.url) {
    const [call, files, params] = [connect(url, token), connectFiles(url, token), { id }];
    async function sendFrames(bytes: Buffer) {
      const remote = new Remote({ url, token, retries: 0 });
      await remote.exchange(api.putBlocks, { params, bytes }, text).finally(() => remote.close());
    }
    return {
      call,
      params,
      sendFrames,
      send: (...blocks: string[]) =>
        sendFrames(Buffer.concat(blocks.flatMap((block) => frameOf(blockOf(Buffer.from(block)))))),
      missing: async (...blocks: (string | Buffer)[]) =>
        (await call(api.findMissing, { params, body: { hashes: blocks.map(hashOf) } })).missing,
      put: (path: string, content: string | Buffer, base = 0) => files.upload(id, { path, base }, content),
      get: async (path: string, version?: number) =>
        Buffer.from(await (await files.download(id, { path, version })).arrayBuffer()),
      paths: async () =>
        (await call(api.listFiles, { params, query: { limit: 1000 } })).items.map(({ path }) => path),
    };
  }

  async function owner() {
    const user = await box.user();
    const { id } = await connect(first.url, user.token)(api.createNamespace, { body: { name: HOME } });
    return { ...user, ...access(user.token, id) };
  }

  /** The files of a namespace's packs. */
  function packsOf(id: string, store = "") {
    const directory = join(env.CASEBOOK_BLOBS, env.CASEBOOK_NAMESPACE, "drive", store);
    return readdirSync(directory, { recursive: true, encoding: "utf8" })
      .filter((path) => path.includes(`${id}/`))
      .map((path) => join(directory, path));
  }

  /** As if everything in the namespace had happened that much earlier. */
  async function age(id: string, hours: number) {
    const back = (column: string) =>
      sql`${sql.raw(column)} = ${sql.raw(column)} - make_interval(hours => ${hours})`;
    await db.execute(sql`
      with a as (update drive.blocks set ${back("used_at")} where namespace_id = ${id}),
           b as (update drive.journal set ${back("created_at")} where namespace_id = ${id})
      update drive.versions set ${back("created_at")}, ${back("replaced_at")} where namespace_id = ${id}`);
    for (const pack of packsOf(id)) utimesSync(pack, 0, statSync(pack).mtimeMs / 1000 - 3600 * hours);
  }

  async function tidy(id: string) {
    await db.execute(sql`update drive.namespaces set tidy_at = now() - interval '1 s' where id = ${id}`);
    await first.catchUp();
  }

  /** Backs a namespace's rows up, and returns the way to restore them. */
  async function backUp(id: string) {
    const tables = ["namespaces", "versions", "journal", "blocks"].map((name) => ({
      live: `drive.${name}`,
      copy: `"${randomUUID()}"`,
      own: `${name === "namespaces" ? "id" : "namespace_id"} = ${id}`,
    }));
    for (const { live, copy, own } of tables)
      await db.$client.query(`create table ${copy} as select * from ${live} where ${own}`);
    const steps = tables.map(
      ({ live, copy, own }) => `delete from ${live} where ${own}; insert into ${live} table ${copy}`,
    );
    // Under the lock that commits take, as a server that is being restored takes none.
    const lock = `select pg_advisory_xact_lock(hashtextextended('drive owner ' || owner_id, 0)) from drive.namespaces where id = ${id}`;
    return () => db.$client.query([lock, ...steps].join(";"));
  }

  return { ...box, first, instance, access, owner, packsOf, age, tidy, backUp };
}
