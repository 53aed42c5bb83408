// The replicated log. Two logs that hold an entry with the same index and term are the same up to there (§5.3).
import type { Entry, Position } from "./messages.ts";

export class Log {
  /** The last entry that a snapshot stands in for. It is committed. */
  base: Position;
  /** The size of the commands that are held. */
  characters = 0;
  #entries: Entry[] = [];
  #unsavedFrom: number;

  constructor(base: Position = { index: 0, term: 0 }, entries: Entry[] = []) {
    this.base = base;
    for (const entry of entries) this.append(entry);
    this.#unsavedFrom = this.last.index + 1;
  }

  get last(): Position {
    return {
      index: this.base.index + this.#entries.length,
      term: this.#entries.at(-1)?.term ?? this.base.term,
    };
  }

  at(index: number): Entry | undefined {
    return this.#entries[index - this.base.index - 1];
  }

  termAt(index: number): number | undefined {
    return index === this.base.index ? this.base.term : this.at(index)?.term;
  }

  /** What is compacted was committed, and so matches any leader's. */
  holds({ index, term }: Position): boolean {
    return index < this.base.index || this.termAt(index) === term;
  }

  /** §5.4.1. It is the term of the last *entry* that counts. A candidate's own term says only how often it has stood. */
  isAheadOf(other: Position): boolean {
    const { index, term } = this.last;
    return (term - other.term || index - other.index) > 0;
  }

  append(entry: Entry): void {
    this.#entries.push(entry);
    this.characters += entry.command.length;
  }

  /**
   * §5.3. Only a conflict cuts the log. A request that is late or repeated carries entries that are here already, and
   * cutting after those would drop later ones that this node has acknowledged.
   */
  merge(before: number, entries: Entry[]): void {
    for (const [i, entry] of entries.entries()) {
      const index = before + 1 + i;
      if (this.holds({ index, term: entry.term })) continue;
      this.cutFrom(index);
      this.append(entry);
    }
  }

  cutFrom(index: number): void {
    this.#drop(this.#entries.splice(index - this.base.index - 1));
    this.#unsavedFrom = Math.min(this.#unsavedFrom, index);
  }

  /** §7. What follows the snapshot is kept if it agrees with it. */
  compact(snapshot: Position): void {
    if (!this.holds(snapshot)) this.cutFrom(this.base.index + 1);
    this.#drop(this.#entries.splice(0, snapshot.index - this.base.index));
    this.base = snapshot;
  }

  /** The index from which the log has changed since the last call. */
  takeUnsaved(): number {
    const from = Math.max(this.#unsavedFrom, this.base.index + 1);
    this.#unsavedFrom = this.last.index + 1;
    return from;
  }

  #drop(entries: Entry[]): void {
    for (const { command } of entries) this.characters -= command.length;
  }
}
