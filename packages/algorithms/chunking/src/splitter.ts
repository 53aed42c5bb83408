// Cuts a stream into blocks, in fixed memory. The cuts are the same however the stream's bytes arrive.
import type { Chunker } from "./chunkers.ts";

/** Each block is a view of the splitter's own buffer: use or copy it before asking for the next. */
export class Splitter {
  readonly #chunker: Chunker;
  readonly #buffer: Uint8Array;
  #held = 0;

  constructor(chunker: Chunker) {
    this.#chunker = chunker;
    this.#buffer = new Uint8Array(4 * chunker.maxBytes);
  }

  *push(bytes: Uint8Array): Generator<Uint8Array> {
    for (let at = 0; at < bytes.length; ) {
      const taken = bytes.subarray(at, at + this.#buffer.length - this.#held);
      this.#buffer.set(taken, this.#held);
      this.#held += taken.length;
      at += taken.length;
      if (this.#held === this.#buffer.length) yield* this.#cutWhile(this.#chunker.maxBytes);
    }
  }

  /** The last blocks. The splitter can then take another stream. */
  end(): Generator<Uint8Array> {
    return this.#cutWhile(1);
  }

  *#cutWhile(atLeast: number): Generator<Uint8Array> {
    let at = 0;
    while (this.#held - at >= atLeast) {
      const start = at;
      at += this.#chunker.cut(this.#buffer.subarray(start, this.#held));
      yield this.#buffer.subarray(start, at);
    }
    this.#buffer.copyWithin(0, at, this.#held);
    this.#held -= at;
  }
}
