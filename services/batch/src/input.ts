// A file, a gzip file or standard input, as a stream of bytes that is read into the caller's memory.
import { closeSync, fstatSync, open, readSync } from "node:fs";
import { pipeline } from "node:stream";
import { promisify } from "node:util";
import { createGunzip } from "node:zlib";
import { Fixable } from "@casebook/platform/flow";
import { codeOf, explained, pathOf, readInto } from "./files.ts";

/** An input that ends within this is known to be small, even if it is a pipe. */
const HEAD_BYTES = 64 * 1024;

const UNREADABLE: [start: RegExp, advice: string][] = [
  [/^(fffe|feff)/, "is in UTF-16: pipe it through iconv -f UTF-16 -t UTF-8"],
  [
    /^(28b52ffd|fd377a585a00|425a683.314159|504b0304)/,
    "is compressed, and not by gzip: unpack it into a pipe",
  ],
];

/** Returns how many bytes it read, which is 0 only at the end. */
export type Read = (into: Uint8Array) => Promise<number>;

export interface Stream {
  read: Read;
  close(): void;
}

export interface Input {
  name: string;
  /** Infinite if it is not known. */
  bytes: number;
  /** Changes when the content does. A pipe has none, and can be opened only once. */
  version?: string;
  open(): Promise<Stream>;
}

/** Hands out chunks, and then whatever `rest` reads. */
function readChunks(next: () => Promise<Buffer | undefined> | Buffer | undefined, rest?: Read): Read {
  let chunk: Buffer | undefined = Buffer.alloc(0);
  return async (into) => {
    while (chunk?.length === 0) chunk = await next();
    if (!chunk) return rest ? rest(into) : 0;
    const count = chunk.copy(into);
    chunk = chunk.subarray(count);
    return count;
  };
}

async function fill(read: Read, bytes: number): Promise<Buffer> {
  const buffer = Buffer.allocUnsafe(bytes);

  let held = 0;
  for (let count = 1; count > 0 && held < bytes; held += count) count = await read(buffer.subarray(held));
  return buffer.subarray(0, held);
}

/** Puts back what has been looked at. */
function after(head: Buffer, rest: Read): Read {
  const chunks = [head];
  return readChunks(() => chunks.pop(), rest);
}

function gunzipped(read: Read): Read {
  async function* packed() {
    for (let chunk = await fill(read, 16_384); chunk.length > 0; chunk = await fill(read, 16_384))
      yield chunk;
  }
  const chunks = pipeline(packed, createGunzip({ chunkSize: HEAD_BYTES }), () => {})[Symbol.asyncIterator]();
  return readChunks(async () => (await chunks.next()).value);
}

function failure(name: string, error: unknown): unknown {
  const isGzip = String(codeOf(error)).startsWith("Z_");
  return isGzip
    ? new Fixable(`${name} is damaged or cut short: gzip -t will say where.`)
    : explained(`read ${name}`, error);
}

async function start(name: string, fd: number) {
  const stats = fstatSync(fd, { bigint: true });
  let hasEnded = false;
  const raw: Read = async (into) => {
    // A file is read at once. Anything else may keep us waiting, and Ctrl-C must be heard meanwhile.
    const count = hasEnded ? 0 : stats.isFile() ? readSync(fd, into) : await readInto(fd, into);
    hasEnded = count === 0;
    return count;
  };
  const magic = await fill(raw, 3);
  const isGzip = magic.toString("hex") === "1f8b08";
  const plain = isGzip ? gunzipped(after(magic, raw)) : after(magic, raw);
  const head = await fill(plain, HEAD_BYTES);

  const first = head.toString("hex", 0, 8);
  const [, advice] = UNREADABLE.find(([start]) => start.test(first)) ?? [];
  if (advice) throw new Fixable(`${name} ${advice}.`);
  if (!head.includes("\n") && head.subarray(0, -1).includes("\r"))
    throw new Fixable(`${name} ends its lines with CR alone: pipe it through tr '\\r' '\\n'.`);

  const read = after(head.subarray(first.startsWith("efbbbf") ? 3 : 0), plain);
  const size = !isGzip && stats.size >= HEAD_BYTES ? Number(stats.size) : Number.POSITIVE_INFINITY;
  const canReopen = stats.isFile() && fd !== 0 && !/^\/(dev|proc)\//.test(name);
  return {
    bytes: head.length < HEAD_BYTES ? head.length : size,
    version: canReopen ? [stats.dev, stats.ino, stats.size, stats.ctimeNs].join() : undefined,
    read: (into: Uint8Array) => read(into).catch((error) => Promise.reject(failure(name, error))),
    close: () => void (fd !== 0 && closeSync(fd)),
  };
}

/** `-` is standard input. It is looked at now, so that a mistake shows before any work is done. */
export async function findInput(file: string): Promise<Input> {
  const name = file === "-" ? "standard input" : file;
  async function begin() {
    try {
      return await start(name, file === "-" ? 0 : await promisify(open)(pathOf(file), "r"));
    } catch (error) {
      throw failure(name, error);
    }
  }
  const first = await begin();
  if (first.version) first.close();
  const { bytes, version } = first;
  return { name, bytes, version, open: version ? begin : keep(first) };
}

/** Apart from `findInput`, so that the heads of files, of which there may be thousands, are not kept too. */
const keep = (stream: Stream) => async () => stream;
