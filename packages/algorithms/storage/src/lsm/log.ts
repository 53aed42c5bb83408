// The write-ahead log: a block for each commit, synced before the next begins. So only the last block can be torn, and
// a bad one with a good one after it is damage.
import { BLOCK_HEADER, blockOfChanges, bodyAt, changesIn } from "../blocks.ts";
import { Corruption, type Disk, type File } from "../disk.ts";
import type { Change } from "../engine.ts";

export const logName = (number: number) => `${number}.v1.log`;

export class Log {
  readonly number: number;
  readonly #file: File;
  readonly #zeros: Buffer;
  #fileBytes = 0;
  bytes = 0;

  static async begin(disk: Disk, number: number, growBytes: number): Promise<Log> {
    const log = new Log(disk.open(logName(number)), number, growBytes);
    await disk.sync();
    return log;
  }

  private constructor(file: File, number: number, growBytes: number) {
    this.#zeros = Buffer.alloc(Math.floor(growBytes));
    this.#file = file;
    this.number = number;
  }

  append(changes: Change[]): Promise<void> {
    const block = blockOfChanges(changes, this.bytes);
    this.#file.write(block, this.bytes);
    this.bytes += block.length;
    // A sync that changes the file's size must also wait for the file system's journal, and takes over twice as long.
    if (this.bytes > this.#fileBytes) {
      this.#file.write(this.#zeros, this.bytes);
      this.#fileBytes = this.bytes + this.#zeros.length;
    }
    return this.#file.sync();
  }

  /** An empty block at the end, so that damage to the last real one cannot pass for a torn write. */
  async close(): Promise<void> {
    try {
      await this.append([]);
    } finally {
      this.#file.close();
    }
  }
}

export function* replay(disk: Disk, number: number): Generator<Change> {
  const file = disk.open(logName(number));
  const bytes = Buffer.alloc(file.size);
  file.read(bytes, bytes.length, 0);
  file.close();

  let at = 0;
  for (let body = bodyAt(bytes, 0, 0); body; body = bodyAt(bytes, at, at)) {
    yield* changesIn(body);
    at += BLOCK_HEADER + body.length;
  }
  for (let later = at + 1; later < bytes.length; later++) {
    if (bodyAt(bytes, later, later)) throw new Corruption(`${logName(number)} is damaged at byte ${at}`);
  }
}
