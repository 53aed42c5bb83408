// A directory as the disk that `@casebook/external` spills to. No file stays open between calls, so there can be any
// number of them, and threads can share the directory. Nothing is synced: these files do not outlive the machine.
import { randomUUID } from "node:crypto";
import { appendFileSync, closeSync, constants, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Disk } from "@casebook/external";

/** The directory must exist. Whoever made it removes it, with any files that a failure has left. */
export class DirectoryDisk implements Disk {
  bytesWritten = 0;
  readonly #directory: string;

  constructor(directory: string) {
    this.#directory = directory;
  }

  create(): string {
    const file = randomUUID();
    writeFileSync(join(this.#directory, file), "", { mode: 0o600 });
    return file;
  }

  append(file: string, bytes: Uint8Array): void {
    this.#opened(file, constants.O_WRONLY | constants.O_APPEND, (fd) => appendFileSync(fd, bytes));
    this.bytesWritten += bytes.length;
  }

  read(file: string, into: Uint8Array, position: number): number {
    return this.#opened(file, constants.O_RDONLY, (fd) => readSync(fd, into, 0, into.length, position));
  }

  remove(file: string): void {
    rmSync(join(this.#directory, file), { force: true });
  }

  #opened<T>(file: string, flags: number, use: (fd: number) => T): T {
    const fd = openSync(`${this.#directory}/${file}`, flags);
    try {
      return use(fd);
    } finally {
      closeSync(fd);
    }
  }
}
