// Moves a stack's files to another blob store, while no service is running. Nothing is deleted until everything
// has been copied, and a move that is interrupted is finished by the next start.
import { existsSync } from "node:fs";
import { Readable } from "node:stream";
import { Blobs, blobsAt } from "@casebook/platform/blobs";
import { SERVICES } from "../studies.ts";

const AT_ONCE = { concurrency: 8 };

export const namespace = () => process.env.CASEBOOK_NAMESPACE || "casebook";

/** Calls `copied` once the new store has everything. */
export async function moveBlobs(
  from: string,
  to: string,
  copied: () => void,
  progress: (message: string) => void,
): Promise<void> {
  const moves: { source: Blobs; target: Blobs; key: string }[] = [];
  for (const service of Object.keys(SERVICES)) {
    const location = blobsAt(from, namespace(), service);
    if (location.startsWith("/") && !existsSync(location)) continue;
    const [source, target] = [
      await Blobs.open(location),
      await Blobs.open(blobsAt(to, namespace(), service)),
    ];
    for await (const { key } of source.list()) moves.push({ source, target, key });
  }
  if (moves.length > 0) progress(`Moving ${moves.length} blobs to the new store`);
  await Readable.from(moves).forEach(async ({ source, target, key }) => {
    const content = await source.read(key);
    if (content) await target.put(key, content);
  }, AT_ONCE);
  copied();
  await Readable.from(moves).forEach(async ({ source, key }) => {
    await source.delete(key);
  }, AT_ONCE);
}
