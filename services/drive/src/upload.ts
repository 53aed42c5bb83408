// A whole file from a caller that cannot cut it, such as a browser. The server does what a sync client would: cut,
// ask, store what is missing, commit. Storage is saved as ever; only the network carries the whole file.
import type { IncomingMessage } from "node:http";
import { BlockList, diff, ListBuilder } from "@casebook/chunking";
import { invalid, Problem } from "@casebook/platform/api";
import type { Db } from "@casebook/platform/db";
import { MAX_BLOCKS, MAX_HASHES, type Upload } from "./api.ts";
import type { Blocks } from "./blocks.ts";
import { discard } from "./buffers.ts";
import { type Commit, commitOne } from "./commits.ts";
import { blockOf, type Filled, splitterFor } from "./content.ts";
import { checkQuota, type Opened } from "./namespaces.ts";
import { checkBase } from "./tree.ts";
import { headsOf } from "./versions.ts";

const BATCH_BYTES = 4 * 2 ** 20;
const MAX_DESCRIBED = 10_000;

/**
 * Each chunk is freed when the next is asked for. The connection stays whole if the reader gives up, so that the
 * refusal can still be sent on it.
 */
export async function* bodyOf(req: IncomingMessage): AsyncIterable<Buffer> {
  try {
    for await (const chunk of req.iterator({ destroyOnReturn: false })) {
      yield chunk;
      discard(chunk);
    }
  } catch (cause) {
    throw new Problem(400, "The body broke off.", { cause });
  } finally {
    req.resume();
  }
}

async function* batchesOf({ chunking }: Opened, body: AsyncIterable<Buffer>): AsyncIterable<Filled[]> {
  const splitter = splitterFor(chunking);
  let batch: Filled[] = [];
  let bytes = 0;
  function* gather(cut: Iterable<Uint8Array>) {
    for (const view of cut) {
      bytes += view.length;
      if (batch.push(blockOf(view.slice())) < MAX_HASHES && bytes < BATCH_BYTES) continue;
      yield batch;
      [batch, bytes] = [[], 0];
    }
  }
  for await (const chunk of body) yield* gather(splitter.push(chunk));
  yield* gather(splitter.end());
  if (batch.length > 0) yield batch;
}

export function uploader(db: Db, blocks: Blocks, commit: Commit) {
  return async (
    namespace: Opened,
    target: { path: string; base: number },
    req: IncomingMessage,
  ): Promise<Upload> => {
    // The commit decides, but what is sure to be refused is refused before it has been sent.
    const head = (await headsOf(db, namespace.id, [target.path])).get(target.path);
    checkBase(target, head);
    checkQuota(namespace, Number(req.headers["content-length"] ?? 0) - (head?.size ?? 0));

    const builder = new ListBuilder();
    const described: Upload["blocks"] = [];
    let [size, newBytes] = [0, 0];
    for await (const batch of batchesOf(namespace, bodyOf(req))) {
      for (const block of batch) size += block.size;
      checkQuota(namespace, size - (head?.size ?? 0));
      if (builder.list.length + batch.length > MAX_BLOCKS)
        throw invalid("body", `must come to at most ${MAX_BLOCKS} blocks`, 413);

      const hashes = batch.map(({ hash }) => hash);
      const missing = new Set((await blocks.findMissing(namespace, hashes)).map((i) => hashes[i]));
      const fresh = new Set(batch.filter(({ hash }) => missing.delete(hash)));
      if (fresh.size > 0) await blocks.put(namespace, fresh);
      for (const block of batch) {
        builder.add(block);
        discard(block.bytes);
        if (fresh.has(block)) newBytes += block.size;
        if (described.length < MAX_DESCRIBED)
          described.push({ hash: block.hash, size: block.size, isNew: fresh.has(block) });
      }
    }

    const { list } = builder;
    const file = { kind: "file", executable: head?.executable, blocks: diff(new BlockList(), list) } as const;
    const version = await commitOne(commit, namespace, { ...target, ...file });
    return { ...version, blockCount: list.length, newBytes, blocks: described };
  };
}
