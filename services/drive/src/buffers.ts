// Streaming without garbage. Left to the collector, a gigabyte of dead buffers costs as much as hashing and
// encrypting it, in full collections and in fresh pages. Freed at once, the same few pages are used again.

const WORTH_FREEING = 2 ** 14;
const GATHERED_BYTES = 2 ** 19;

const { port1: nowhere } = new MessageChannel();
nowhere.close();

/**
 * Frees a buffer that nothing will read again, if it is the whole of its memory. Sending it to a closed port is how
 * Node 20 does `ArrayBuffer.transfer(0)`.
 */
export function discard({ buffer, length }: Uint8Array): void {
  if (length >= WORTH_FREEING && length === buffer.byteLength && buffer instanceof ArrayBuffer)
    nowhere.postMessage(null, [buffer]);
}

/** The same bytes in few, large parts, which all lie in one buffer: finish with each before asking for the next. */
export async function* gathered(source: AsyncIterable<Uint8Array[]>): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafeSlow(GATHERED_BYTES);
  let end = 0;
  for await (const parts of source) {
    for (const part of parts) {
      for (let at = 0; at < part.length; ) {
        const taken = Math.min(part.length - at, buffer.length - end);
        buffer.set(taken === part.length ? part : part.subarray(at, at + taken), end);
        at += taken;
        end = (end + taken) % buffer.length;
        if (end === 0) yield buffer;
      }
      discard(part);
    }
  }
  if (end > 0) yield buffer.subarray(0, end);
  discard(buffer);
}
