// Blocks are stored many to a blob, so that a batch of them costs one sync to disk. Such a pack never changes, and is
// in the hot store or the cold one. Only the table of blocks knows what is in it.

import { Problem } from "@casebook/platform/api";
import type { Blobs } from "@casebook/platform/blobs";

export interface Pack {
  pack: string;
  cold: boolean;
}

export interface Place extends Pack {
  start: number;
  length: number;
}

/** The version is that of the format: the records of seal.ts, end to end. */
const folderOf = (namespaceId: string, cold: boolean) => `${cold ? "cold" : "hot"}/v1/${namespaceId}`;

export class Packs {
  readonly #hot: Blobs;
  readonly #cold: Blobs;

  constructor(hot: Blobs, cold: Blobs) {
    this.#hot = hot;
    this.#cold = cold;
  }

  /** Resolves, with its size, once the pack would survive a power cut. */
  put(namespaceId: string, { pack, cold }: Pack, parts: Buffer | AsyncIterable<Buffer>) {
    return this.#storeOf(cold)
      .put(`${folderOf(namespaceId, cold)}/${pack}`, parts, { uncached: true })
      .catch((cause) => {
        if (cause.code !== "ENOSPC" && cause.code !== "EDQUOT") throw cause;
        throw new Problem(507, "The server's disk is full.", { cause });
      });
  }

  /** Fewer bytes than were asked for, or none, if the pack is cut short or gone. */
  async read(namespaceId: string, { pack, cold, start, length }: Place): Promise<Buffer> {
    const key = `${folderOf(namespaceId, cold)}/${pack}`;
    const stream = await this.#storeOf(cold).read(key, { start, end: start + length - 1 });
    const chunks: Buffer[] = (await stream?.toArray()) ?? [];
    return chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
  }

  async *list(namespaceId: string): AsyncIterable<Pack & { bytes: number; modifiedAt: Date }> {
    for (const cold of [false, true]) {
      const folder = folderOf(namespaceId, cold);
      for await (const { key, ...info } of this.#storeOf(cold).list(folder))
        yield { pack: key.slice(folder.length + 1), cold, ...info };
    }
  }

  delete(namespaceId: string, { pack, cold }: Pack): Promise<void> {
    return this.#storeOf(cold).delete(`${folderOf(namespaceId, cold)}/${pack}`);
  }

  #storeOf(cold: boolean): Blobs {
    return cold ? this.#cold : this.#hot;
  }
}
