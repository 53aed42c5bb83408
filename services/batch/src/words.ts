// The map step of counting words. Words are those of `@casebook/text`, which search uses too. Plain ASCII is cut and
// lowered where it lies, and only the rest is decoded.
import { isUtf8 } from "node:buffer";
import { viewOf } from "@casebook/external";
import { eachWord } from "@casebook/text";
import { BadLine, type Visit } from "./lines.ts";

/** The library cuts longer words up. */
const MAX_PLAIN_BYTES = 256;
/** Folding can make one character into eighteen. */
const folded = Buffer.allocUnsafeSlow(MAX_PLAIN_BYTES * 64);
const foldedView = viewOf(folded);

/** What each byte is within a word, or 0 if it parts words. */
const LOWERED = Uint8Array.from({ length: 256 }, (_, byte) => {
  const character = String.fromCharCode(byte);
  return byte >= 128 ? byte : /[a-z\d]/i.test(character) ? character.toLowerCase().charCodeAt(0) : 0;
});

export function wordsTo(visit: Visit): Visit {
  const visitFolded = (word: string) => visit(foldedView, 0, folded.write(word));
  return (view, at, end) => {
    for (; at < end; at++) {
      const start = at;
      let all = 0;
      for (; at < end; at++) {
        const byte = LOWERED[view.getUint8(at)] ?? 0;
        if (byte === 0) break;
        view.setUint8(at, byte);
        all |= byte;
      }
      if (all >= 128 || at - start > MAX_PLAIN_BYTES) eachWord(decode(view, start, at), visitFolded);
      else if (at > start) visit(view, start, at);
    }
  };
}

const bufferOf = (view: DataView, start: number, end: number) =>
  Buffer.from(view.buffer, view.byteOffset + start, end - start);

function decode(view: DataView, start: number, end: number): string {
  const text = bufferOf(view, start, end).toString();
  if (text.includes("\ufffd")) requireUtf8(view, start, end);
  return text;
}

export function requireUtf8(view: DataView, start: number, end: number): void {
  if (!isUtf8(bufferOf(view, start, end)))
    throw new BadLine(
      "is not UTF-8: pipe it through iconv -f ITS-ENCODING -t UTF-8, or iconv -c to drop such bytes",
    );
}
