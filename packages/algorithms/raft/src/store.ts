// What a node must not forget, as keys of one storage engine: its term and vote, and the log. The state machine is in
// the same engine, so one atomic write can trim the log and store the state that makes this safe.
import { endOf, type Overlay, pagesOf } from "@casebook/storage";
import { Log } from "./log.ts";
import type { Entry, Position } from "./messages.ts";
import type { Raft, Saved } from "./raft.ts";

const [VOTE, BASE, LOG] = ["v1/vote", "v1/base", "v1/log/"];
const keyAt = (index: number) => LOG + String(index).padStart(16, "0");

export class LogStore {
  readonly #overlay: Overlay;
  #saved = { vote: "", base: 0, last: 0 };

  constructor(overlay: Overlay) {
    this.#overlay = overlay;
  }

  load(): Omit<Saved, "commit"> {
    const vote = this.#overlay.get(VOTE) ?? "[0,null]";
    const [term, votedFor]: [number, string | null] = JSON.parse(vote);
    const base: Position = JSON.parse(this.#overlay.get(BASE) ?? '{"index":0,"term":0}');
    const entries = [...pagesOf(this.#overlay, keyAt(base.index + 1), endOf(LOG))].flat().map(
      ([, text]): Entry => ({
        term: Number.parseInt(text, 10),
        command: text.slice(text.indexOf(" ") + 1),
      }),
    );
    this.#saved = { vote, base: base.index, last: base.index + entries.length };
    return { term, votedFor, log: new Log(base, entries) };
  }

  /** Sets whatever has changed, for the overlay's next commit. Returns whether anything had. */
  stage({ term, votedFor, log }: Raft): boolean {
    const before = this.#saved;
    const now = { vote: JSON.stringify([term, votedFor]), base: log.base.index, last: log.last.index };
    const from = log.takeUnsaved();
    this.#saved = now;

    if (now.vote !== before.vote) this.#overlay.set(VOTE, now.vote);
    if (now.base !== before.base) this.#overlay.set(BASE, JSON.stringify(log.base));
    for (let index = before.base + 1; index <= Math.min(now.base, before.last); index++)
      this.#overlay.set(keyAt(index), null);
    for (let index = from; index <= Math.max(now.last, before.last); index++) {
      const entry = log.at(index);
      this.#overlay.set(keyAt(index), entry ? `${entry.term} ${entry.command}` : null);
    }
    return now.vote !== before.vote || now.base !== before.base || from <= Math.max(now.last, before.last);
  }
}
