// A run is a file of records, each after its length, that is written once and read in order. Its size is remembered
// apart from it, so a file that has been cut short is an error and never a shorter answer.
import type { Disk } from "./disk.ts";
import { bytesOf, copy, viewOf } from "./spans.ts";

export const LENGTH_BYTES = 4;
/** A larger buffer saves no more calls, and falls out of the processor's cache. */
export const BUFFER_BYTES = 256 * 1024;

export interface Run {
  file: string;
  bytes: number;
}

/** Steps through records. The current one is `view` from `start` to `end`, until the next step. */
export interface Cursor {
  next(): boolean;
  readonly view: DataView;
  readonly start: number;
  readonly end: number;
}

/** Makes its file when it first needs one. */
export class RunWriter {
  readonly view: DataView;
  readonly #disk: Disk;
  readonly #buffer: Uint8Array;
  #held = 0;
  #run: Run | undefined;

  constructor(disk: Disk, buffer: Uint8Array) {
    this.#disk = disk;
    this.#buffer = buffer.subarray(0, BUFFER_BYTES);
    this.view = viewOf(this.#buffer);
  }

  /** Where in `view` to put the next few bytes, for records of a fixed size, which need no length. */
  reserve(bytes: number): number {
    if (this.#held + bytes > this.#buffer.length) this.#flush();
    const at = this.#held;
    this.#held += bytes;
    return at;
  }

  /** With a count, the record is an entry, as a `KeyTable` has it: that number, and then the span. */
  add(view: DataView, start: number, end: number, count?: number): void {
    const head = count === undefined ? LENGTH_BYTES : LENGTH_BYTES + 8;
    const fits = head + end - start <= this.#buffer.length;
    const at = this.reserve(fits ? head + end - start : head);
    this.view.setInt32(at, head - LENGTH_BYTES + end - start, true);
    if (count !== undefined) this.view.setFloat64(at + LENGTH_BYTES, count, true);
    if (fits) copy(view, start, end, this.view, at + head);
    else {
      this.#flush();
      this.#append(bytesOf(view, start, end));
    }
  }

  /** One run, or none if nothing was added. */
  finish(): Run[] {
    this.#flush();
    return this.#run ? [this.#run] : [];
  }

  #flush(): void {
    if (this.#held > 0) this.#append(this.#buffer.subarray(0, this.#held));
    this.#held = 0;
  }

  #append(bytes: Uint8Array): void {
    this.#run ??= { file: this.#disk.create(), bytes: 0 };
    this.#disk.append(this.#run.file, bytes);
    this.#run.bytes += bytes.length;
  }
}

/** Reads runs one after another. Its buffer must hold the longest record, with its length. */
export class RunReader implements Cursor {
  readonly view: DataView;
  start = 0;
  end = 0;
  readonly #disk: Disk;
  readonly #runs: Run[];
  readonly #buffer: Uint8Array;
  #held = 0;
  #index = 0;
  #position = 0;

  constructor(disk: Disk, runs: Run[], buffer: Uint8Array) {
    this.#disk = disk;
    this.#runs = runs;
    this.#buffer = buffer;
    this.view = viewOf(buffer);
  }

  next(): boolean {
    return this.take(LENGTH_BYTES) && this.take(this.view.getInt32(this.start, true));
  }

  /** Steps over so many bytes: the counterpart of `reserve`. */
  take(bytes: number): boolean {
    if (this.end + bytes > this.#held && !this.#refill(bytes)) return false;
    this.start = this.end;
    this.end += bytes;
    return true;
  }

  /** Steps over as many records of this size as are at hand. */
  takeAll(bytes: number): boolean {
    if (!this.take(bytes)) return false;
    this.end = this.#held - ((this.#held - this.start) % bytes);
    return true;
  }

  #refill(bytes: number): boolean {
    if (bytes > this.#buffer.length) throw new RangeError(`A record of ${bytes} bytes is too long to read`);
    this.#buffer.copyWithin(0, this.end, this.#held);
    this.#held -= this.end;
    this.end = 0;
    while (this.#held < bytes) {
      const run = this.#runs[this.#index];
      if (!run) return false;
      const wanted = Math.min(BUFFER_BYTES, run.bytes - this.#position);
      const count = this.#disk.read(
        run.file,
        this.#buffer.subarray(this.#held, this.#held + wanted),
        this.#position,
      );
      if (count === 0) throw new Error(`The temporary file ${run.file} has been cut short`);
      this.#held += count;
      this.#position += count;
      if (this.#position < run.bytes) continue;
      this.#index++;
      this.#position = 0;
    }
    return true;
  }
}

export function writeRun(disk: Disk, records: Cursor, buffer: Uint8Array): Run[] {
  const writer = new RunWriter(disk, buffer);
  while (records.next()) writer.add(records.view, records.start, records.end);
  return writer.finish();
}

export function removeRuns(disk: Disk, runs: Run[]): void {
  for (const { file } of runs) disk.remove(file);
}
