// Blobs as files. One is written under another name and then renamed, and once `put` has resolved it survives a
// power cut.
import { randomUUID } from "node:crypto";
import { mkdir, open, readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { type BlobInfo, type Content, KEY, type Range, type Store, SUFFIX } from "./store.ts";
import { writeDurably } from "./write.ts";

const DRAFTS = ".drafts";
const ABANDONED_MS = 24 * 3_600_000;
const CHUNK_BYTES = 2 ** 20;

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
}

async function syncDirectory(path: string): Promise<void> {
  const directory = await open(path);
  await directory.sync().finally(() => directory.close());
}

export class Directory implements Store {
  readonly #path: string;

  private constructor(path: string) {
    this.#path = path;
  }

  /** Also clears away what crashed writers left. */
  static async open(directory: string): Promise<Directory> {
    const drafts = join(directory, DRAFTS);
    const created = await mkdir(drafts, { recursive: true, mode: 0o700 });
    for (let path = drafts; created && path !== dirname(created); path = dirname(path))
      await syncDirectory(dirname(path));
    for (const name of await readdir(drafts)) {
      const draft = await stat(join(drafts, name)).catch(unlessMissing);
      if (draft && Date.now() - draft.mtimeMs > ABANDONED_MS) await rm(join(drafts, name), { force: true });
    }
    return new Directory(directory);
  }

  async put(key: string, content: Content, uncached: boolean): Promise<number> {
    const path = this.#pathOf(key);
    const draft = join(this.#path, DRAFTS, randomUUID());
    let bytes: number;
    try {
      bytes = await writeDurably(draft, content, uncached);
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await rename(draft, path);
    } catch (error) {
      await rm(draft, { force: true });
      throw error;
    }
    // A name is durable only once its folder is, and another writer may only just have made any of these.
    for (let named = path; named !== this.#path; named = dirname(named)) await syncDirectory(dirname(named));
    return bytes;
  }

  async read(key: string, range: Range): Promise<Readable | undefined> {
    const file = await open(this.#pathOf(key)).catch(unlessMissing);
    try {
      return file?.createReadStream({ ...range, highWaterMark: CHUNK_BYTES });
    } catch (error) {
      await file?.close();
      throw error;
    }
  }

  async info(key: string): Promise<BlobInfo | undefined> {
    const file = await stat(this.#pathOf(key)).catch(unlessMissing);
    return file && { key, bytes: file.size, modifiedAt: file.mtime };
  }

  async *list(prefix: string): AsyncIterable<BlobInfo> {
    for (const name of (await readdir(join(this.#path, prefix)).catch(unlessMissing)) ?? []) {
      const isBlob = name.endsWith(SUFFIX);
      const key = prefix + (isBlob ? name.slice(0, -SUFFIX.length) : name);
      if (!KEY.test(key)) continue;
      const info = isBlob && (await this.info(key));
      if (info) yield info;
      else if (!isBlob) yield* this.list(`${key}/`);
    }
  }

  delete(key: string): Promise<void> {
    return rm(this.#pathOf(key), { force: true });
  }

  #pathOf(key: string): string {
    return join(this.#path, key + SUFFIX);
  }
}
