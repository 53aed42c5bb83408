// Steps through one term's list in one segment, only ever forwards. It finds the block that could hold a document from
// the segment's tables alone, and unpacks it only if a posting in it is asked for.
import { Reader } from "./packing.ts";
import { BLOCK, GAIN_STEP, type Segment } from "./segment.ts";

/** The place after every document. */
export const END = 2 ** 30 - 1;

export class Cursor {
  /** Of the posting that it is on. */
  place = -1;
  tally = 0;
  /** How many postings it has unpacked. */
  read = 0;
  readonly holders: number;
  readonly #segment: Segment;
  readonly #reader: Reader;
  readonly #firstBlock: number;
  readonly #endBlock: number;
  #block: number;
  #unpacked = -1;
  readonly #places: number[] = [];
  readonly #tallies: number[] = [];
  #index = 0;
  /** The posting at whose positions the reader stands. */
  #positionsOf = 0;

  constructor(segment: Segment, term: number) {
    this.#segment = segment;
    this.#reader = new Reader(segment.lists);
    this.holders = segment.holders[term] ?? 0;
    this.#block = this.#firstBlock = segment.firstBlocks[term] ?? 0;
    this.#endBlock = this.#firstBlock + Math.ceil(this.holders / BLOCK);
  }

  /** No posting in the present block gains more than this, at the segment's own average length. */
  get bestGain(): number {
    return (this.#segment.bestGains[this.#block] ?? 0) * GAIN_STEP;
  }

  /** Goes to the block that could hold `place`, without reading it. Returns the block's last place. */
  skipTo(place: number): number {
    const { lastPlaces } = this.#segment;
    for (; this.#block < this.#endBlock; this.#block++) {
      const last = lastPlaces[this.#block] ?? 0;
      if (last >= place) return last;
    }
    this.place = END;
    return END;
  }

  /** Goes to the first posting at or after `place`, and returns where that is. */
  advance(place: number): number {
    if (this.place >= place || this.skipTo(place) === END) return this.place;
    if (this.#unpacked !== this.#block) this.#unpack();
    while ((this.#places[this.#index] ?? END) < place) this.#index++;
    this.tally = this.#tallies[this.#index] ?? 0;
    this.place = this.#places[this.#index] ?? END;
    return this.place;
  }

  /** May be asked once for each posting. */
  positions(): number[] {
    for (; this.#positionsOf < this.#index; this.#positionsOf++)
      this.#reader.skip((this.#tallies[this.#positionsOf] ?? 0) >>> 1);
    this.#positionsOf++;
    const positions = [];
    for (let left = this.tally >>> 1, position = 0; left > 0; left--) {
      position += this.#reader.number();
      positions.push(position);
    }
    return positions;
  }

  #unpack(): void {
    const { blockStarts, lastPlaces } = this.#segment;
    const block = this.#block;
    const size = Math.min(BLOCK, this.holders - BLOCK * (block - this.#firstBlock));
    const reader = this.#reader;
    reader.at = blockStarts[block] ?? 0;
    for (let i = 0, place = block === this.#firstBlock ? 0 : (lastPlaces[block - 1] ?? 0); i < size; i++) {
      place += reader.number();
      this.#places[i] = place;
      this.#tallies[i] = reader.number();
    }
    this.#unpacked = block;
    this.#index = this.#positionsOf = 0;
    this.read += size;
  }
}
