// Large immutable values by key, in a directory or a bucket that every instance can reach. A blob appears whole or
// not at all, and is stored once `put` has resolved.
import { createHash } from "node:crypto";
import { resolve } from "node:path";
import type { Readable } from "node:stream";
import { Directory } from "./directory.ts";
import { isBucket } from "./location.ts";
import { type BlobInfo, type Content, KEY, type Range, type Store } from "./store.ts";

export { blobsAt, bucketSettings, locationOf } from "./location.ts";

function checked(key: string): string {
  if (!KEY.test(key)) throw new RangeError(`${JSON.stringify(key)} is not a blob key`);
  return key;
}

export class Blobs {
  /** With this, another process can open the same store. That of a bucket holds its secret. */
  readonly location: string;
  readonly #store: Store;

  private constructor(location: string, store: Store) {
    this.location = location;
    this.#store = store;
  }

  /** Loads the S3 library only for a bucket. */
  static async open(location: string): Promise<Blobs> {
    if (isBucket(location)) return new Blobs(location, new (await import("./s3.ts")).Bucket(location));
    return new Blobs(resolve(location), await Directory.open(resolve(location)));
  }

  /**
   * Replaces any blob with this key. If `content` fails, nothing changes. Each of its parts is done with before the
   * next is asked for, so they may all be one buffer. `uncached` is for bulk that is seldom read soon, in parts of
   * 512 KiB or a multiple. Returns the size.
   */
  async put(key: string, content: Uint8Array | Content, { uncached = false } = {}): Promise<number> {
    return this.#store.put(checked(key), content instanceof Uint8Array ? [content] : content, uncached);
  }

  /**
   * The blob as it is now, never mixed with a later one, or undefined if there is none. A range is cut short at the
   * blob's end. Read the stream to its end or destroy it.
   */
  async read(key: string, range: Range = {}): Promise<Readable | undefined> {
    return this.#store.read(checked(key), range);
  }

  /** All of a blob, a megabyte at a time so that requests are served in between. Rejects if any byte is not as expected. */
  async readChecked(key: string, { bytes, sha256 }: { bytes: number; sha256: string }): Promise<ArrayBuffer> {
    const whole = new Uint8Array(bytes);
    const hash = createHash("sha256");
    const stream = await this.read(key);
    if (!stream) throw new Error(`The blob ${key} is missing`);
    let filled = 0;
    for await (const chunk of stream) {
      hash.update(chunk);
      whole.set(chunk, filled);
      filled += chunk.length;
    }
    if (hash.digest("hex") !== sha256) throw new Error(`The blob ${key} does not match its checksum`);
    return whole.buffer;
  }

  async info(key: string): Promise<BlobInfo | undefined> {
    return this.#store.info(checked(key));
  }

  /** Every blob, or those whose key starts with `folder` and a slash, in no particular order. */
  async *list(folder?: string): AsyncIterable<BlobInfo> {
    yield* this.#store.list(folder === undefined ? "" : `${checked(folder)}/`);
  }

  /** Deleting what is not there is no error. */
  async delete(key: string): Promise<void> {
    return this.#store.delete(checked(key));
  }
}
