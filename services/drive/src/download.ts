// A file, or one range of it, put together from its blocks as the caller reads. It is always an attachment of plain
// bytes, so that no one's file runs as a page of this origin.
import type { ServerResponse } from "node:http";
import type { BlockList } from "@casebook/chunking";
import { Problem } from "@casebook/platform/api";
import type { Db } from "@casebook/platform/db";
import type { RequestHandler } from "@casebook/platform/service";
import type { Blocks } from "./blocks.ts";
import { gathered } from "./buffers.ts";
import type { Opened } from "./namespaces.ts";
import { findVersion, headsOf, listsOf } from "./versions.ts";

const BLOCKS_AT_ONCE = 500;

type Request = Parameters<RequestHandler>[0];
type Response = Parameters<RequestHandler>[1];

/** A failure before the first bytes is still answered with a problem; a later one breaks the connection. */
export async function sendBytes(
  res: ServerResponse,
  source: AsyncIterable<Uint8Array[]>,
  describe = () => {},
) {
  function begin() {
    if (res.headersSent) return;
    res.setHeader("content-type", "application/octet-stream").setHeader("x-content-type-options", "nosniff");
    describe();
  }
  for await (const bytes of gathered(source)) {
    if (res.destroyed) return;
    begin();
    // Resolves once the bytes have left, or the caller has.
    const isSent = await new Promise((resolve) => {
      res.once("close", resolve).write(bytes, (error) => {
        res.off("close", resolve);
        resolve(!error);
      });
    });
    if (!isSent) return;
  }
  begin();
  res.end();
}

/** From `start` up to `end`, which is not included. Only the blocks that the range touches are read. */
async function* bytesOf(blocks: Blocks, namespace: Opened, list: BlockList, start: number, end: number) {
  let [index, offset] = [0, 0];
  while (index < list.length && offset + list.sizeAt(index) <= start) offset += list.sizeAt(index++);
  while (offset < end) {
    const hashes: string[] = [];
    for (let reach = offset; reach < end && hashes.length < BLOCKS_AT_ONCE; reach += list.sizeAt(index++))
      hashes.push(list.at(index).hash);
    for await (const block of blocks.read(namespace, hashes)) {
      if (!block) throw new Problem(500, "A block of this file is damaged: upload the file again.");
      yield [block.bytes.subarray(Math.max(0, start - offset), end - offset)];
      offset += block.size;
    }
  }
}

/** A Range that is malformed, has several parts or is for another version gets the whole file (RFC 9110, 14.2). */
function rangeOf(req: Request, res: Response, size: number, etag: string) {
  const applies = /^bytes=/.test(req.get("range") ?? "") && (req.get("if-range") ?? etag) === etag;
  const ranges = applies ? req.range(size, { combine: true }) : undefined;
  // The parser also refuses a suffix that is longer than the file, which means all of it (14.1.2).
  if (ranges === -1 && !/^bytes=-0*[1-9]\d*$/.test(req.get("range") ?? "")) {
    res.set("content-range", `bytes */${size}`);
    throw new Problem(416, `The range is outside the file, which has ${size} bytes.`);
  }
  return typeof ranges === "object" && ranges.length === 1 ? ranges[0] : undefined;
}

export function downloader(db: Db, blocks: Blocks) {
  return async (
    namespace: Opened,
    wanted: { path: string; version?: number },
    req: Request,
    res: Response,
  ) => {
    const file = wanted.version
      ? await findVersion(db, namespace.id, wanted.version)
      : (await headsOf(db, namespace.id, [wanted.path])).get(wanted.path);
    const list = file && (await listsOf(db, namespace.id, [file.version])).get(file.version);
    if (!list || file.kind !== "file" || file.path !== wanted.path)
      throw new Problem(404, "There is no such file.");

    const etag = `"${file.hash}"`;
    res.set({ etag, "accept-ranges": "bytes", "cache-control": "private, no-cache" });
    if (req.fresh) return void res.status(304).end();

    const range = rangeOf(req, res, file.size, etag);
    const [start, end] = range ? [range.start, range.end + 1] : [0, file.size];
    const bytes = bytesOf(blocks, namespace, list, start, req.method === "HEAD" ? 0 : end);
    await sendBytes(res, bytes, () => {
      res
        .attachment(file.path)
        .type("bin")
        .set("content-length", String(end - start));
      if (range) res.status(206).set("content-range", `bytes ${start}-${end - 1}/${file.size}`);
    });
  };
}
