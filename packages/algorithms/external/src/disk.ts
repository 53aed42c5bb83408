// All that these algorithms know of the world: a disk to spill to, and a block of memory. They allocate nothing else
// that grows with their input, so the size of that block is their budget.

/** Files that are only ever added to. Calls block, so long work belongs in a thread or a task of its own. */
export interface Disk {
  /** Makes an empty file, and returns its name. */
  create(): string;
  append(file: string, bytes: Uint8Array): void;
  /** Returns how many bytes it read, which is 0 only at the end. */
  read(file: string, into: Uint8Array, position: number): number;
  remove(file: string): void;
}

export interface Workspace {
  disk: Disk;
  /** It must start at a multiple of 8 bytes, and be under 2 GiB. What it held before does not matter. */
  memory: Uint8Array;
}

/** Cuts memory in two, after about `bytes`. Both parts suit any typed array. */
export function cut(memory: Uint8Array, bytes: number): [Uint8Array, Uint8Array] {
  const at = Math.floor(bytes / 8) * 8;
  return [memory.subarray(0, at), memory.subarray(at)];
}

/** For tests, and for inputs too small to be worth a file. */
export class MemoryDisk implements Disk {
  readonly files = new Map<string, Uint8Array[]>();
  #created = 0;

  create(): string {
    const file = String(this.#created++);
    this.files.set(file, []);
    return file;
  }

  append(file: string, bytes: Uint8Array): void {
    this.#piecesOf(file).push(new Uint8Array(bytes));
  }

  read(file: string, into: Uint8Array, position: number): number {
    for (const piece of this.#piecesOf(file)) {
      if (position < piece.length) {
        const part = piece.subarray(position, position + into.length);
        into.set(part);
        return part.length;
      }
      position -= piece.length;
    }
    return 0;
  }

  remove(file: string): void {
    this.files.delete(file);
  }

  #piecesOf(file: string): Uint8Array[] {
    const pieces = this.files.get(file);
    if (!pieces) throw new RangeError(`There is no file ${file}`);
    return pieces;
  }
}
