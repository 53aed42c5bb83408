// Turns a batch of documents inside out: from the terms of each document to the documents of each term. Sorting a
// record for each term of a batch, and not for each word, leaves the external sort a twentieth of the records.
import { Buffer } from "node:buffer";
import { tallyOf } from "./bm25.ts";
import { Column, Writer } from "./packing.ts";
import type { Analyzer } from "./terms.ts";

/** A common term's postings are cut into records of about this size. */
const RECORD_BYTES = 2 ** 16;
const PLACE_BYTES = 4;

/**
 * A record is a term, a zero, the place of its first document (big end first, so that records sort by term and then by
 * place), and postings. A posting is the gap from the last place, a tally, and the gaps between its positions.
 */
export function openRecord(record: Uint8Array) {
  const end = record.indexOf(0);
  let place = 0;
  for (let i = 1; i <= PLACE_BYTES; i++) place = (place << 8) | (record[end + i] ?? 0);
  return { term: record.subarray(0, end), place, postingsAt: end + 1 + PLACE_BYTES };
}

export class Inverter {
  readonly #analyze: Analyzer;
  readonly #numbers = new Map<string, number>();
  /** One entry in each for every term that was met, in the order of meeting. */
  readonly #terms = new Column(Uint32Array);
  readonly #places = new Column(Uint32Array);
  /** Doubled, with the lowest bit set in a title. */
  readonly #positions = new Column(Uint32Array);

  constructor(analyze: Analyzer) {
    this.#analyze = analyze;
  }

  get size(): number {
    return this.#terms.length;
  }

  /** `place` is the document's number in its segment. Returns the document's length. */
  add(place: number, title: string, text: string): number {
    let [offset, isInTitle] = [0, 1];
    const note = (term: string, position: number) => {
      let number = this.#numbers.get(term);
      if (number === undefined) {
        number = this.#numbers.size;
        this.#numbers.set(term, number);
      }
      this.#terms.push(number);
      this.#places.push(place);
      this.#positions.push(((offset + position) << 1) | isInTitle);
    };
    const titleLength = this.#analyze(title, note);
    // One position stays empty, so that no phrase runs from the title into the text.
    [offset, isInTitle] = [titleLength + 1, 0];
    return titleLength + this.#analyze(text, note);
  }

  /** Hands over the batch's records, each in the same buffer, and starts a new batch. */
  flush(take: (record: Uint8Array) => void): void {
    const { ends, places, positions } = this.#byTerm();
    const record = new Writer();
    let at = 0;
    for (const [term, number] of this.#numbers) {
      const key = Buffer.from(term + "\0".repeat(1 + PLACE_BYTES));
      for (const end = ends[number] ?? 0; at < end; take(record.bytes)) {
        let last = places[at] ?? 0;
        key.writeUInt32BE(last, key.length - PLACE_BYTES);
        record.length = 0;
        record.append(key);
        while (at < end && record.length < RECORD_BYTES) {
          const place = places[at] ?? 0;
          let next = at + 1;
          while (next < end && places[next] === place) next++;
          record.number(place - last);
          record.number(tallyOf(next - at, ((positions[at] ?? 0) & 1) === 1));
          for (let before = 0; at < next; at++) {
            const position = (positions[at] ?? 0) >>> 1;
            record.number(position - before);
            before = position;
          }
          last = place;
        }
      }
    }
    this.#numbers.clear();
    this.#terms.length = this.#places.length = this.#positions.length = 0;
  }

  /** A counting sort, which keeps each term's entries in the order of meeting. */
  #byTerm() {
    const { size } = this;
    const terms = this.#terms.values;
    const ends = new Uint32Array(this.#numbers.size + 1);
    for (let i = 0; i < size; i++) {
      const after = (terms[i] ?? 0) + 1;
      ends[after] = (ends[after] ?? 0) + 1;
    }
    for (let term = 1; term < ends.length; term++) ends[term] = (ends[term] ?? 0) + (ends[term - 1] ?? 0);

    // Each term's start moves up as its entries arrive, and so becomes its end.
    const [places, positions] = [new Uint32Array(size), new Uint32Array(size)];
    for (let i = 0; i < size; i++) {
      const term = terms[i] ?? 0;
      const to = ends[term] ?? 0;
      ends[term] = to + 1;
      places[to] = this.#places.values[i] ?? 0;
      positions[to] = this.#positions.values[i] ?? 0;
    }
    return { ends, places, positions };
  }
}
