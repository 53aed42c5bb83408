// A disk in memory that can lose power, which kill -9 cannot show: the page cache outlives a process. Of whatever was
// not synced, each sector and each change of a name survives or not by chance.
import type { Disk, File } from "./disk.ts";

/** Far smaller than a real one, so that small writes are torn too. */
const SECTOR_BYTES = 32;

class Bytes {
  buffer: Buffer;
  size: number;

  constructor(from: Buffer = Buffer.alloc(0)) {
    this.buffer = Buffer.from(from);
    this.size = from.length;
  }

  write(bytes: Buffer, position: number): void {
    this.size = Math.max(this.size, position + bytes.length);
    if (this.size > this.buffer.length) this.buffer = Buffer.concat([this.buffer], 2 * this.size);
    bytes.copy(this.buffer, position);
  }

  get whole(): Buffer {
    return this.buffer.subarray(0, this.size);
  }
}

/** Given `survives`, it is being applied by a power cut, and asks that of each of its parts. */
type Step<State> = (state: State, survives?: () => boolean) => void;

/** A state as it is seen and as it is stored, and the steps from the second to the first. */
class Cached<State> {
  readonly seen: State;
  readonly #stored: State;
  readonly #steps: Step<State>[] = [];
  #synced = 0;

  constructor(make: () => State) {
    [this.seen, this.#stored] = [make(), make()];
  }

  change(step: Step<State>): void {
    step(this.seen);
    this.#steps.push(step);
  }

  async sync(wait: Promise<void>): Promise<void> {
    const upTo = this.#synced + this.#steps.length;
    await wait;
    for (; this.#synced < upTo; this.#synced++) this.#steps.shift()?.(this.#stored);
  }

  afterPowerCut(copy: (state: State) => State, survives: () => boolean): State {
    const state = copy(this.#stored);
    for (const step of this.#steps) step(state, survives);
    return state;
  }
}

type Names = Map<string, Cached<Bytes>>;

export class SimulatedDisk implements Disk {
  readonly #names: Cached<Names>;
  readonly #wait: () => Promise<void>;

  /** `wait` is how long a sync or a pause takes. */
  constructor(wait: () => Promise<void>, files: Map<string, Buffer> = new Map()) {
    const inodes = [...files].map(([name, bytes]) => [name, new Cached(() => new Bytes(bytes))] as const);
    this.#names = new Cached(() => new Map(inodes));
    this.#wait = wait;
  }

  /** The files that would be found if the power went now. This disk itself goes on unharmed. */
  afterPowerCut(random: () => number): Map<string, Buffer> {
    const luck = [0, 0.5, 0.95, 1][Math.floor(4 * random())] ?? 0;
    const survives = () => random() < luck;
    const names = this.#names.afterPowerCut((stored) => new Map(stored), survives);
    const bytesOf = (inode: Cached<Bytes>) =>
      inode.afterPowerCut(({ whole }) => new Bytes(whole), survives).whole;
    return new Map([...names].map(([name, inode]) => [name, bytesOf(inode)]));
  }

  list(): string[] {
    return [...this.#names.seen.keys()];
  }

  open(name: string): File {
    const inode = this.#names.seen.get(name) ?? new Cached(() => new Bytes());
    if (!this.#names.seen.has(name))
      this.#names.change((names, survives) => survives?.() !== false && names.set(name, inode));
    return {
      get size() {
        return inode.seen.size;
      },
      read: (into, length, position) => inode.seen.whole.subarray(position, position + length).copy(into),
      write(bytes, position) {
        const kept = Buffer.from(bytes);
        inode.change((file, survives) => {
          if (!survives) return file.write(kept, position);
          for (let at = 0; at < kept.length; at += SECTOR_BYTES)
            if (survives()) file.write(kept.subarray(at, at + SECTOR_BYTES), position + at);
        });
      },
      sync: () => inode.sync(this.#wait()),
      close() {},
    };
  }

  rename(from: string, to: string): void {
    const inode = this.#names.seen.get(from);
    if (!inode) throw new Error(`There is no file ${from}`);
    this.#names.change((names, survives) => survives?.() !== false && names.set(to, inode).delete(from));
  }

  remove(name: string): void {
    this.#names.change((names, survives) => survives?.() !== false && names.delete(name));
  }

  sync(): Promise<void> {
    return this.#names.sync(this.#wait());
  }

  pause(): Promise<void> {
    return this.#wait();
  }
}
