// What Casebook needs of a blob store. A directory provides it, and so does S3. One contract suite holds both to it.
import type { Readable } from "node:stream";

/** Lower case only, as some file systems know no other. No part starts with a dot, so none can lead outside. */
export const KEY = /^[a-z\d_-][a-z\d_.-]{0,199}(\/[a-z\d_-][a-z\d_.-]{0,199}){0,7}$/;
/**
 * Ends every stored name. No key holds it, so a file never has the name of a folder, and "a" and "a/b" can both be
 * keys. Some S3 servers keep folders too.
 */
export const SUFFIX = "@";

export type Content = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
/** It includes its end, as in HTTP. */
export type Range = { start?: number; end?: number };

export interface BlobInfo {
  key: string;
  bytes: number;
  modifiedAt: Date;
}

/** `Blobs` checks the keys, and says what each call promises. */
export interface Store {
  put(key: string, content: Content, uncached: boolean): Promise<number>;
  read(key: string, range: Range): Promise<Readable | undefined>;
  info(key: string): Promise<BlobInfo | undefined>;
  /** `prefix` is empty, or ends in a slash. */
  list(prefix: string): AsyncIterable<BlobInfo>;
  delete(key: string): Promise<void>;
}
