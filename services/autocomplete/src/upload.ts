// An import from the client's side: sends the phrases in parts, commits them, and waits until they are served.
import { type Client, Problem } from "@casebook/platform/api";
import { Fixable, until } from "@casebook/platform/flow";
import { api, type Counted } from "./api.ts";

/** A body may be 64 KB. */
const PART_BYTES = 60_000;
const RETRY_MS = 15_000;
const BUILD_MS = 30 * 60_000;

type Source = Iterable<Counted> | AsyncIterable<Counted>;

/** Every call here is safe to repeat, so a restart or a rate limit on the way costs only time. */
async function patiently<T>(call: () => Promise<T>): Promise<T> {
  const deadline = performance.now() + RETRY_MS;
  const attempt = () =>
    call().then(
      (result) => ({ result }),
      (error) => {
        const mayPass = !(error instanceof Problem) || error.status === 429 || error.status > 500;
        if (!mayPass || performance.now() > deadline) throw error;
      },
    );
  return (await until("an answer", async () => (await attempt()) || undefined, Number.POSITIVE_INFINITY))
    .result;
}

async function* inParts(phrases: Source): AsyncIterable<Counted[]> {
  let part: Counted[] = [];
  let bytes = 0;
  for await (const { text, count } of phrases) {
    bytes += Buffer.byteLength(JSON.stringify({ text, count })) + 1;
    part.push({ text, count });
    if (bytes < PART_BYTES) continue;
    yield part;
    [part, bytes] = [[], 0];
  }
  if (part.length > 0) yield part;
}

/** If `phrases` fails, or anything before the commit does, nothing is added. */
export async function upload(
  call: Client,
  about: { name: string; locale?: string },
  phrases: Source,
  onProgress?: (rows: number) => void,
) {
  const { id } = await patiently(() => call(api.beginImport, { body: about }));
  let [parts, rows] = [0, 0];
  let sending: Promise<unknown> | undefined;
  try {
    // The next part is read while this one is on its way.
    for await (const part of inParts(phrases)) {
      await sending;
      if (rows > 0) onProgress?.(rows);
      const input = { params: { id, number: parts++ }, body: { phrases: part } };
      sending = patiently(() => call(api.putPart, input));
      sending.catch(() => {});
      rows += part.length;
    }
    await sending;
  } catch (error) {
    await sending?.catch(() => {});
    // If this fails too, the draft expires by itself.
    await call(api.deleteImport, { params: { id } }).catch(() => {});
    throw error;
  }
  const { version } = await patiently(() => call(api.commitImport, { params: { id }, body: { parts } }));
  return { id, rows, version };
}

export async function untilServed(call: Client, version: number): Promise<void> {
  async function isServed() {
    const { served, failure } = await patiently(() => call(api.status));
    if (served < version && failure)
      throw new Fixable(`The change is stored, and will be served once a build succeeds. ${failure}`);
    return served >= version;
  }
  await until(`snapshot ${version} to be served`, isServed, BUILD_MS);
}
