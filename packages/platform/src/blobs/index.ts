// Large immutable values by key, in a directory that every instance can reach. A blob appears whole or not at all,
// and once `put` has resolved it survives a power cut. The calls are those that an object store has too.
import { randomUUID } from "node:crypto";
import { createWriteStream } from "node:fs";
import { mkdir, open, readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";

/** Lower case only, as some file systems know no other. No part starts with a dot, so none can lead outside. */
const KEY = /^[a-z\d_-][a-z\d_.-]{0,199}(\/[a-z\d_-][a-z\d_.-]{0,199}){0,7}$/;
/** No key holds this, so a file never has the name of a folder, and "a" and "a/b" can both be keys. */
const SUFFIX = "@";
const DRAFTS = ".drafts";
const ABANDONED_MS = 24 * 3_600_000;
const CHUNK_BYTES = 2 ** 20;

export interface BlobInfo {
  key: string;
  bytes: number;
  modifiedAt: Date;
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
}

async function syncDirectory(path: string): Promise<void> {
  const directory = await open(path);
  await directory.sync().finally(() => directory.close());
}

export class Blobs {
  /** With this, another process can open the same store. */
  readonly location: string;

  private constructor(location: string) {
    this.location = location;
  }

  /** Also clears away what crashed writers left. */
  static async open(directory: string): Promise<Blobs> {
    const blobs = new Blobs(resolve(directory));
    const drafts = join(blobs.location, DRAFTS);
    const created = await mkdir(drafts, { recursive: true, mode: 0o700 });
    for (let path = drafts; created && path !== dirname(created); path = dirname(path))
      await syncDirectory(dirname(path));
    for (const name of await readdir(drafts)) {
      const draft = await stat(join(drafts, name)).catch(unlessMissing);
      if (draft && Date.now() - draft.mtimeMs > ABANDONED_MS) await rm(join(drafts, name), { force: true });
    }
    return blobs;
  }

  /** Replaces any blob with this key. If `content` fails, nothing changes. Returns the size. */
  async put(
    key: string,
    content: Uint8Array | Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  ): Promise<number> {
    const path = this.#pathOf(key);
    const draft = join(this.location, DRAFTS, randomUUID());
    const file = createWriteStream(draft, { mode: 0o600, flush: true, highWaterMark: CHUNK_BYTES });
    const closed = new Promise<void>((resolve) => file.once("close", resolve));
    try {
      await pipeline(content instanceof Uint8Array ? [content] : content, file);
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await rename(draft, path);
    } catch (error) {
      await closed;
      await rm(draft, { force: true });
      throw error;
    }
    // A name is durable only once its folder is, and another writer may only just have made any of these.
    for (let named = path; named !== this.location; named = dirname(named))
      await syncDirectory(dirname(named));
    return file.bytesWritten;
  }

  /**
   * The blob as it is now, whatever happens to the key later, or undefined if there is none. The range includes its
   * end, as in HTTP. Read the stream to its end or destroy it.
   */
  async read(key: string, range: { start?: number; end?: number } = {}): Promise<Readable | undefined> {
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

  /** Every blob whose key starts with `folder` and a slash, in no particular order. */
  async *list(folder: string): AsyncIterable<BlobInfo> {
    const path = this.#pathOf(folder).slice(0, -SUFFIX.length);
    for (const name of (await readdir(path).catch(unlessMissing)) ?? []) {
      const isBlob = name.endsWith(SUFFIX);
      const key = `${folder}/${isBlob ? name.slice(0, -SUFFIX.length) : name}`;
      if (!KEY.test(key)) continue;
      const info = isBlob && (await this.info(key));
      if (info) yield info;
      else if (!isBlob) yield* this.list(key);
    }
  }

  /** Deleting what is not there is no error. */
  delete(key: string): Promise<void> {
    return rm(this.#pathOf(key), { force: true });
  }

  #pathOf(key: string): string {
    if (!KEY.test(key)) throw new RangeError(`${JSON.stringify(key)} is not a blob key`);
    return join(this.location, key + SUFFIX);
  }
}
