// A file of pages, changed by copy on write. A commit writes only to pages that the last one does not use, syncs them,
// and then points the header at its root. So the file always holds one whole tree, and needs no log.
import { BLOCK_HEADER, blockOfBytes, readBlock } from "../blocks.ts";
import { Corruption, type Disk, type File, wholeFiles, writeWhole } from "../disk.ts";

const NAME = "v1.pages";
const PAGE_BYTES = 4096;
/** What a page can hold. */
export const BODY_BYTES = PAGE_BYTES - BLOCK_HEADER;
/** The header is kept twice, and written one after the other, so neither a torn write nor damage loses the root. */
const HEADERS = [0, 1];
/** Stands for an empty tree. */
export const NO_PAGE = 0;

export class Pages {
  root: number;
  readonly #file: File;
  /** The header that the root was not read from. */
  readonly #spareHeader: number;
  #count: number;
  #free: number[] = [];
  /** Still part of the committed tree, and free once the next commit is durable. */
  #released: number[] = [];

  static async open(disk: Disk): Promise<Pages> {
    const names = wholeFiles(disk);
    const other = names.find((name) => name !== NAME);
    if (other) throw new Error(`${other} is another engine's file, or a later version's`);
    if (names.length === 0)
      await writeWhole(disk, NAME, (file) => {
        for (const page of HEADERS) writeHeader(file, page, NO_PAGE);
      });
    const pages = new Pages(disk.open(NAME));
    // After kill -9 the first header may not be durable yet, and after a power cut either may be torn.
    await disk.sync();
    await pages.#file.sync();
    writeHeader(pages.#file, pages.#spareHeader, pages.root);
    await pages.#file.sync();
    return pages;
  }

  private constructor(file: File) {
    this.#file = file;
    this.#count = Math.max(HEADERS.length, Math.ceil(file.size / PAGE_BYTES));
    try {
      [this.root, this.#spareHeader] = [this.read(0).readUInt32LE(), 1];
    } catch (error) {
      if (!(error instanceof Corruption)) throw error;
      [this.root, this.#spareHeader] = [this.read(1).readUInt32LE(), 0];
    }
  }

  /** The list of free pages is not stored: it is whatever the tree does not use. */
  freeAllBut(used: Iterable<number>): void {
    const isUsed = new Uint8Array(this.#count);
    for (const page of used) isUsed[page] = 1;
    for (let page = this.#count - 1; page >= HEADERS.length; page--) if (!isUsed[page]) this.#free.push(page);
  }

  /** The body is valid until the next read. */
  read(page: number): Buffer {
    return readBlock(this.#file, NAME, page * PAGE_BYTES, PAGE_BYTES);
  }

  /** Writes a block, which is made for its position, to a free page. */
  add(blockFor: (position: number) => Buffer): number {
    const page = this.#free.pop() ?? this.#count++;
    const whole = Buffer.alloc(PAGE_BYTES);
    blockFor(page * PAGE_BYTES).copy(whole);
    this.#file.write(whole, page * PAGE_BYTES);
    return page;
  }

  release(page: number): void {
    this.#released.push(page);
  }

  async commit(root: number): Promise<void> {
    await this.#file.sync();
    writeHeader(this.#file, 0, root);
    await this.#file.sync();
    // The next commit syncs this copy before it touches the first again.
    writeHeader(this.#file, 1, root);
    this.root = root;
    for (const page of this.#released.splice(0)) this.#free.push(page);
  }

  async close(): Promise<void> {
    await this.#file.sync().finally(() => this.#file.close());
  }
}

function writeHeader(file: File, page: number, root: number): void {
  const body = Buffer.alloc(4);
  body.writeUInt32LE(root);
  file.write(blockOfBytes(body, page * PAGE_BYTES), page * PAGE_BYTES);
}
