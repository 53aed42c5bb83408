// Group commit. A sync costs about the same for one write as for a thousand, so all the writes that arrive during one
// share the next. Commits never overlap.
import type { Disk } from "./disk.ts";
import { type Change, MAX_KEY_BYTES } from "./engine.ts";

/** UTF-8 cannot hold half a surrogate pair, and would give back something else. */
const HALF_PAIR = /\p{Cs}/u;

export const isUnfit = ([key, value]: Change) =>
  (3 * key.length > MAX_KEY_BYTES && Buffer.byteLength(key) > MAX_KEY_BYTES) ||
  HALF_PAIR.test(key) ||
  HALF_PAIR.test(value ?? "");

export const unfit = () => new RangeError(`Text must be whole, and a key at most ${MAX_KEY_BYTES} bytes`);

export class GroupCommit {
  readonly #disk: Disk;
  readonly #commit: (changes: Change[]) => Promise<void>;
  #gathering: Change[] | undefined;
  /**
   * Each commit is chained to the last, so a failure is passed on for good. That is on purpose: after a failed sync
   * the kernel may have dropped the pages, and would report the next sync as a success.
   */
  #last = Promise.resolve();
  #refusal: unknown;

  constructor(disk: Disk, commit: (changes: Change[]) => Promise<void>) {
    this.#disk = disk;
    this.#commit = commit;
  }

  write(changes: Change[]): Promise<void> {
    if (this.#refusal) return Promise.reject(this.#refusal);
    if (changes.some(isUnfit)) return Promise.reject(unfit());
    const group = this.#gathering ?? this.#beginGroup();
    for (const change of changes) group.push(change);
    return this.#last;
  }

  /** Refuses every later write, and resolves when those in hand have ended. */
  end(reason: unknown): Promise<void> {
    this.#refusal ??= reason;
    return this.#last.catch(() => {});
  }

  #beginGroup(): Change[] {
    const group: Change[] = [];
    this.#gathering = group;
    this.#last = this.#last.then(async () => {
      await this.#disk.pause();
      this.#gathering = undefined;
      await this.#commit(group);
    });
    this.#last.catch((error) => (this.#refusal ??= error));
    return group;
  }
}
