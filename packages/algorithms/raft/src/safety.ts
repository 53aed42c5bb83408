// The five properties of the paper's figure 3, checked against all that every node has ever held, across its crashes.
import assert from "node:assert/strict";
import type { Entry } from "./messages.ts";
import type { Raft } from "./raft.ts";

export class SafetyChecker {
  readonly #leaders = new Map<number, { name: string; lastIndex: number }>();
  /** By index and term: the command, and the term of the entry before. */
  readonly #entries = new Map<string, { command: string; termBefore: number | undefined }>();
  /** By index, with the term in which each was first known to be committed. */
  readonly #committed = new Map<number, Entry & { knownInTerm: number }>();
  readonly #checked = new WeakMap<Raft, string>();

  get terms(): number {
    return this.#leaders.size;
  }

  /** Call it for each node after every step. It throws at the first breach. */
  check(name: string, raft: Raft): void {
    const { log, term, commit, role } = raft;
    const { last, base } = log;
    const summary = `${term} ${role} ${commit} ${base.index} ${last.index} ${last.term}`;
    if (this.#checked.get(raft) === summary) return;
    this.#checked.set(raft, summary);

    assert.ok(
      commit <= last.index,
      `State Machine Safety: ${name} has lost entries that it knew were committed`,
    );
    for (let index = base.index + 1; index <= last.index; index++) {
      const entry = log.at(index) ?? assert.fail(`${name} has a gap at ${index}`);
      const held = { command: entry.command, termBefore: log.termAt(index - 1) };
      const first = remember(this.#entries, `${index} ${entry.term}`, held);
      assert.ok(
        first.command === held.command && first.termBefore === held.termBefore,
        `Log Matching: ${name} at ${index}`,
      );
      if (index > commit) continue;
      const chosen = remember(this.#committed, index, { ...entry, knownInTerm: term });
      assert.ok(
        chosen.term === entry.term,
        `State Machine Safety: ${name} committed another entry at ${index}`,
      );
    }
    if (role !== "leader") return;

    const leader = remember(this.#leaders, term, { name, lastIndex: 0 });
    assert.ok(leader.name === name, `Election Safety: ${name} and ${leader.name} both lead term ${term}`);
    assert.ok(leader.lastIndex <= last.index, `Leader Append-Only: ${name} has cut its log`);
    leader.lastIndex = last.index;
    for (
      let index = base.index, chosen = this.#committed.get(++index);
      chosen;
      chosen = this.#committed.get(++index)
    ) {
      const isHeld = chosen.knownInTerm > term || log.termAt(index) === chosen.term;
      assert.ok(isHeld, `Leader Completeness: ${name} leads term ${term} without entry ${index}`);
    }
  }
}

function remember<Key, Value>(map: Map<Key, Value>, key: Key, value: Value): Value {
  if (!map.has(key)) map.set(key, value);
  return map.get(key) ?? value;
}
