// Phrases in the order of their keys, packed into a few arrays. A phrase is known by its number in that order, so
// the phrases under any prefix are a range of numbers.
import { Buffer } from "node:buffer";
import { byCodePoint } from "@casebook/text";

export interface Phrase {
  /** What a prefix is matched against. */
  key: string;
  /** What is shown. */
  text: string;
  score: number;
}

export interface Phrases {
  scores: Float64Array;
  /** Phrase n lies from `starts[n]` to `starts[n + 1]`: its key, then its text, unless the key ends with that. */
  starts: Uint32Array;
  keyLengths: Uint16Array;
  textLengths: Uint16Array;
  bytes: Buffer;
}

/** In UTF-16 units, each of which takes at most three bytes. */
export const MAX_LENGTH = 20_000;
const MAX_BYTES = 2 ** 31 - 1;

/** Packs phrases as they arrive, so that a million of them are never a million objects. */
export class PhraseList {
  readonly #scores: number[] = [];
  readonly #starts = [0];
  readonly #keyLengths: number[] = [];
  readonly #textLengths: number[] = [];
  #bytes = Buffer.alloc(8 * MAX_LENGTH);
  #lastKey: string | undefined;

  static of(phrases: Phrase[]): Phrases {
    const list = new PhraseList();
    for (const phrase of phrases.toSorted((a, b) => byCodePoint(a.key, b.key))) list.add(phrase);
    return list.pack();
  }

  /** Each key must come after the last, by code point. */
  add({ key, text, score }: Phrase): void {
    if (this.#lastKey !== undefined && byCodePoint(this.#lastKey, key) >= 0)
      throw new RangeError("Keys must be distinct and in order");
    if (key.length > MAX_LENGTH || text.length > MAX_LENGTH || !(score >= 0))
      throw new RangeError(`A phrase needs a score of 0 or more, and at most ${MAX_LENGTH} characters`);
    const start = this.#starts.at(-1) ?? 0;
    const room = start + 3 * (key.length + text.length);
    if (room > MAX_BYTES) throw new RangeError("The phrases are over the limit of 2 GiB");
    if (room > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], Math.min(2 * room, MAX_BYTES));

    const keyLength = this.#bytes.write(key, start);
    const written = key.endsWith(text) ? 0 : this.#bytes.write(text, start + keyLength);
    this.#scores.push(score);
    this.#starts.push(start + keyLength + written);
    this.#keyLengths.push(keyLength);
    this.#textLengths.push(written || Buffer.byteLength(text));
    this.#lastKey = key;
  }

  pack(): Phrases {
    return {
      scores: new Float64Array(this.#scores),
      starts: new Uint32Array(this.#starts),
      keyLengths: new Uint16Array(this.#keyLengths),
      textLengths: new Uint16Array(this.#textLengths),
      bytes: this.#bytes.subarray(0, this.#starts.at(-1)),
    };
  }
}

export function phraseAt({ scores, starts, keyLengths, textLengths, bytes }: Phrases, n: number): Phrase {
  const start = starts[n] ?? 0;
  const end = starts[n + 1] ?? 0;
  const textStart = end - (textLengths[n] ?? 0);
  // One trip out of JavaScript, not two, where bytes and characters are one to one.
  const both = bytes.toString("utf8", start, end);
  const isAscii = both.length === end - start;
  const keyLength = keyLengths[n] ?? 0;
  return {
    key: isAscii ? both.slice(0, keyLength) : bytes.toString("utf8", start, start + keyLength),
    text: isAscii ? both.slice(textStart - start) : bytes.toString("utf8", textStart, end),
    score: scores[n] ?? 0,
  };
}

/** The phrases from `from` up to `to`, numbered from 0. */
export function slice(phrases: Phrases, from: number, to: number): Phrases {
  const offset = phrases.starts[from] ?? 0;
  return {
    scores: phrases.scores.subarray(from, to),
    starts: phrases.starts.subarray(from, to + 1).map((start) => start - offset),
    keyLengths: phrases.keyLengths.subarray(from, to),
    textLengths: phrases.textLengths.subarray(from, to),
    bytes: phrases.bytes.subarray(offset, phrases.starts[to]),
  };
}
