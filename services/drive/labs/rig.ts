// A drive in this process, and files that the real client keeps in sync with it, each in a namespace of its own.
import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { connect } from "@casebook/platform/api";
import { newUsers, type Setup, scratchDatabase } from "@casebook/platform/lab";
import { startService } from "@casebook/platform/service";
import { api, type Chunking } from "../src/api.ts";
import { connectFiles } from "../src/client.ts";
import { drive } from "../src/index.ts";
import { Folder } from "../src/sync/folder.ts";

export const PATH = "file";

export async function labDrive(setup: Setup) {
  const { db } = await scratchDatabase(setup, drive);
  const secret = randomBytes(32).toString("hex");
  const { url, stop } = await startService(drive, {
    DATABASE_URL: await setup.scratch.url("postgres"),
    CASEBOOK_STREAMS_URL: await setup.scratch.url("streams"),
    CASEBOOK_BLOBS: join(setup.scratch.directory, "blobs"),
    CASEBOOK_SECRET: secret,
    CASEBOOK_DRAIN_MS: "0",
    LOG_LEVEL: "error",
  });
  setup.defer(stop);
  const [{ token = "" } = {}] = await newUsers(db, secret, 1);

  async function newFile(chunking?: Chunking) {
    const name = randomUUID();
    const { id } = await connect(url, token)(api.createNamespace, { body: { name, chunking } });
    const folder = await Folder.open(join(setup.scratch.directory, name), {
      server: { url, token },
      namespace: name,
    });
    setup.defer(() => folder.close());
    return {
      id,
      remote: folder.remote,
      /** Returns the bytes that the sync moved, both ways. */
      async save(content: Buffer): Promise<number> {
        await writeFile(join(folder.root, PATH), content);
        const { traffic } = await folder.sync();
        return traffic.sent + traffic.received;
      },
      async check(content: Buffer): Promise<void> {
        const response = await connectFiles(url, token).download(id, { path: PATH });
        assert.ok(content.equals(Buffer.from(await response.arrayBuffer())), "The server has another file");
      },
    };
  }
  return { db, newFile };
}
