// An SSTable: sorted changes in a file that never changes. Its index and its Bloom filter stay in memory, so a lookup
// reads one block if the key is there, and almost never any if it is not.
//
//   blocks of changes · the index · the filter's bits · a footer that says where those two begin
import { BloomFilter } from "@casebook/sketches";
import { BLOCK_HEADER, blockOfBytes, blockOfChanges, changesIn, findIn, readBlock } from "../blocks.ts";
import { type Disk, type File, writeWhole } from "../disk.ts";
import { type Change, countUpTo } from "../engine.ts";

const FOOTER_BYTES = BLOCK_HEADER + 4 * 8;
/** Other work gets a turn after this much, and the device is made to keep up after so many turns. */
const BYTES_IN_A_TURN = 2 ** 18;
const TURNS_IN_A_SYNC = 32;

/** The logs whose changes a table holds. Its name says so, and therefore no manifest is needed. */
export interface Span {
  first: number;
  last: number;
}

export const tableName = ({ first, last }: Span) => `${first}-${last}.v1.table`;

export interface TableFormat {
  blockBytes: number;
  /** Ten let through about 1% of absent keys. With none, no filter is kept. */
  filterBitsPerKey: number;
}

const filterOn = (words: Int32Array, keys: number) =>
  words.length > 0 ? new BloomFilter(keys, words) : undefined;

/** The shortest start of `key` that comes after `before`, which is all that an index needs. */
function separator(before: string, key: string): string {
  let shared = 0;
  while (shared < before.length && before[shared] === key[shared]) shared++;
  return key.slice(0, shared + 1);
}

export class Table {
  readonly span: Span;
  readonly keys: number;
  readonly #name: string;
  readonly #file: File;
  readonly #filter: BloomFilter | undefined;
  /** For each block, a key at or before its first, and its position. One more position marks the end. */
  readonly #starts: string[];
  readonly #positions: number[];

  /** `sorted` holds no key twice, and at most `mostKeys` of them. */
  static async write(
    disk: Disk,
    span: Span,
    sorted: Iterable<Change>,
    mostKeys: number,
    format: TableFormat,
  ) {
    await writeWhole(disk, tableName(span), async (file) => {
      const words = new Int32Array(Math.ceil((mostKeys * format.filterBitsPerKey) / 32));
      const filter = filterOn(words, mostKeys);
      const [starts, positions]: [string[], number[]] = [[], [0]];
      let [keys, end, turns, lastKey] = [0, 0, 0, ""];
      const append = (block: Buffer) => {
        file.write(block, end);
        end += block.length;
        return end;
      };

      for (const changes of inBlocks(sorted, format.blockBytes)) {
        starts.push(separator(lastKey, changes[0]?.[0] ?? ""));
        for ([lastKey] of changes) filter?.add(lastKey);
        keys += changes.length;
        positions.push(append(blockOfChanges(changes, end)));
        if (end > (turns + 1) * BYTES_IN_A_TURN)
          await (++turns % TURNS_IN_A_SYNC ? disk.pause() : file.sync());
      }

      const indexAt = end;
      const filterAt = append(blockOfBytes(Buffer.from(JSON.stringify([starts, positions])), end));
      append(blockOfBytes(Buffer.from(words.buffer), end));
      const footer = Float64Array.of(indexAt, filterAt, keys, mostKeys);
      append(blockOfBytes(Buffer.from(footer.buffer), end));
    });
    return new Table(disk, span);
  }

  constructor(disk: Disk, span: Span) {
    this.span = span;
    this.#name = tableName(span);
    this.#file = disk.open(this.#name);
    const footerAt = this.#file.size - FOOTER_BYTES;
    const footer = Buffer.from(this.#read(footerAt, this.#file.size));
    const field = (number: number) => footer.readDoubleLE(8 * number);
    this.keys = field(2);
    [this.#starts, this.#positions] = JSON.parse(this.#read(field(0), field(1)).toString());
    this.#filter = filterOn(new Int32Array(new Uint8Array(this.#read(field(1), footerAt)).buffer), field(3));
  }

  get bytes(): number {
    return this.#file.size;
  }

  /** Null if this table holds the key's deletion. The key's `hash64` serves every table's filter. */
  get(key: string, hashes: Uint32Array): string | null | undefined {
    if (this.#filter?.mightContainHashes((hashes[0] ?? 0) | 0, (hashes[1] ?? 0) | 0) === false)
      return undefined;
    const block = countUpTo(this.#starts, key) - 1;
    return block < 0 ? undefined : findIn(this.#block(block), key);
  }

  *from(key: string): Generator<Change> {
    for (let block = Math.max(0, countUpTo(this.#starts, key) - 1); block < this.#starts.length; block++)
      for (const change of changesIn(this.#block(block))) if (change[0] >= key) yield change;
  }

  close(): void {
    this.#file.close();
  }

  #block(number: number): Buffer {
    return this.#read(this.#positions[number] ?? 0, this.#positions[number + 1] ?? 0);
  }

  #read(from: number, to: number): Buffer {
    return readBlock(this.#file, this.#name, from, to - from);
  }
}

function* inBlocks(changes: Iterable<Change>, blockBytes: number): Generator<Change[]> {
  let [block, characters]: [Change[], number] = [[], 0];
  for (const change of changes) {
    block.push(change);
    characters += change[0].length + (change[1]?.length ?? 0);
    if (characters < blockBytes) continue;
    yield block;
    [block, characters] = [[], 0];
  }
  if (block.length > 0) yield block;
}
