// One request, within limits of time and size. The size is that after decompression, which stops as soon as it is passed.
// Redirects are never followed here: their targets go through the frontier, like any link.
import { promisify } from "node:util";
import { brotliDecompress, gunzip, unzip } from "node:zlib";
import type { Dispatcher } from "undici";
import { AGENT } from "./robots.ts";
import { originOf, pathOf } from "./urls.ts";

const HEADERS = { "user-agent": `${AGENT}/1`, accept: "text/html, */*;q=0.5", "accept-encoding": "gzip, br" };
const DECODERS = new Map([
  ["gzip", promisify(gunzip)],
  ["x-gzip", promisify(gunzip)],
  ["deflate", promisify(unzip)],
  ["br", promisify(brotliDecompress)],
]);

export class TooLarge extends Error {
  constructor(maxBytes: number) {
    super(`It is over the limit of ${maxBytes / 2 ** 20} MiB`);
  }
}

interface Request {
  url: string;
  headers?: Record<string, string | undefined>;
  maxBytes: number;
  /** Whether a body of this type is worth reading. */
  wants?(contentType: string | undefined): boolean;
}

export interface Response {
  status: number;
  header(name: string): string | undefined;
  /** Only of a success, and only if it was wanted. */
  body?: Buffer;
}

export type Download = (request: Request, signal: AbortSignal) => Promise<Response>;

export const downloader =
  (agent: Dispatcher, timeoutMs: number): Download =>
  async ({ url, headers, maxBytes, wants = () => true }, signal) => {
    signal.throwIfAborted();
    // AbortSignal.any and AbortSignal.timeout would keep every request's signal until its time was up.
    const abort = new AbortController();
    const giveUp = () => abort.abort(signal.reason ?? new Error(`No whole answer came in ${timeoutMs} ms`));
    const timer = setTimeout(giveUp, timeoutMs);
    signal.addEventListener("abort", giveUp);
    try {
      const response = await agent.request({
        method: "GET",
        origin: originOf(url),
        path: pathOf(url),
        headers: { ...HEADERS, ...headers },
        signal: abort.signal,
      });
      const { statusCode: status, body } = response;
      function header(name: string) {
        const value = response.headers[name];
        return Array.isArray(value) ? (name === "x-robots-tag" ? value.join("\n") : value[0]) : value;
      }
      if (status >= 300 || !wants(header("content-type"))) {
        await body.dump();
        return { status, header };
      }

      const pieces: Buffer[] = [];
      let bytes = 0;
      for await (const piece of body) {
        bytes += piece.length;
        if (bytes > maxBytes) throw new TooLarge(maxBytes);
        pieces.push(piece);
      }
      return {
        status,
        header,
        body: await decode(Buffer.concat(pieces), header("content-encoding"), maxBytes),
      };
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
    }
  };

export async function decode(bytes: Buffer, encoding: string | undefined, maxBytes: number): Promise<Buffer> {
  const decoder = DECODERS.get(encoding?.toLowerCase() ?? "");
  if (!decoder || bytes.length === 0) return bytes;
  return decoder(bytes, { maxOutputLength: maxBytes }).catch((error) => {
    throw error.code === "ERR_BUFFER_TOO_LARGE" ? new TooLarge(maxBytes) : error;
  });
}
