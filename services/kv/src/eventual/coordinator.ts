// A read or a write, led by whichever node was asked. One replica makes the write, and its new state goes to the others;
// W must store it, and R must answer a read. The quorum is sloppy: the next node on the ring stands in for one that is
// down. That keeps the store available, and is one of the reasons why W + R > N does not make it linearizable.
import { type Host, ifUnanswered, procedure, Unanswered } from "@casebook/simulation";
import { type Handoff, TIMEOUT_MS } from "./handoff.ts";
import { kindOf } from "./keys.ts";
import { type Edit, merge, needsRead, type Outcome } from "./kinds.ts";
import type { Membership } from "./membership.ts";
import { firstEnough } from "./quorum.ts";
import type { Replica } from "./replica.ts";

/** Of the states that reads hold while they wait for the rest of their answers. */
const MAX_HELD_CHARACTERS = 64 * 2 ** 20;
const REMEMBERED_EDITS = 10_000;

export interface Quorums {
  w: number;
  r: number;
}

type Order = { key: string; edit: Edit; known?: string; id: string; life: number };

export class Coordinator {
  readRepairs = 0;
  readonly #host: Host;
  readonly #membership: Membership;
  readonly #handoff: Handoff;
  readonly #fetch: (node: string, key: string) => Promise<string | null>;
  readonly #edit: (node: string, order: Order) => Promise<Outcome>;
  /** How many calls are under way, by the version of the ring that they began with. */
  readonly #inFlight = new Map<number, number>();
  #orders = 0;
  #heldCharacters = 0;

  constructor(host: Host, replica: Replica, membership: Membership, handoff: Handoff) {
    this.#host = host;
    this.#membership = membership;
    this.#handoff = handoff;
    this.#fetch = procedure(host, "fetch", TIMEOUT_MS, (key: string) => replica.get(key) ?? null);

    // An edit is the one message that must not take effect twice. One for an earlier life may have, for all it knows.
    const seen = new Set<string>();
    this.#edit = procedure(host, "edit", TIMEOUT_MS, ({ key, edit, known, id, life }: Order, from) => {
      if (from !== host.name) {
        if (life !== this.#lifeOf(host.name) || seen.has(id))
          throw new Unanswered("The edit may be a repeat");
        if (seen.add(id).size > REMEMBERED_EDITS) seen.delete(seen.values().next().value ?? "");
      }
      return replica.edit(key, edit, known);
    });
  }

  isBusyBefore(version: number): boolean {
    return [...this.#inFlight].some(([other, count]) => other < version && count > 0);
  }

  /** The merge of the first R answers. Once all are in, the homes that were behind are brought up to date. */
  read(key: string, r: number): Promise<string | undefined> {
    return this.#counted(async ({ placement }) => {
      if (this.#heldCharacters > MAX_HELD_CHARACTERS)
        throw new Unanswered("Too many reads are waiting.", false);
      let held = 0;
      const [kind, spare] = [kindOf(key), placement.standIns(key)];
      const answers = placement.readers(key).map((home) =>
        this.#reach(home, spare, async (node) => {
          const state = (await this.#fetch(node, key)) ?? undefined;
          held += state?.length ?? 0;
          this.#heldCharacters += state?.length ?? 0;
          return { node, isHome: node === home, state };
        }),
      );
      const mergeOf = (some: ({ state?: string } | undefined)[]) =>
        some.reduce<string | undefined>((all, answer) => merge(kind, all, answer?.state), undefined);

      void Promise.allSettled(answers).then(() => (this.#heldCharacters -= held));
      void Promise.all(answers).then((all) => {
        const latest = mergeOf(all);
        for (const answer of all) {
          if (!latest || !answer?.isHome || answer.state === latest) continue;
          this.readRepairs++;
          this.#handoff
            .store(answer.node, { key, state: latest })
            .catch(ifUnanswered)
            .catch(this.#host.report);
        }
      }, Boolean);
      // A stand-in has only what was written lately, so "no such key" needs a home's word.
      const enough = await firstEnough(
        answers,
        (some) => some.length >= r && some.some((one) => one.isHome || one.state),
      );
      if (!enough) throw new Unanswered(`Fewer than ${r} replicas can be reached.`);
      return mergeOf(enough);
    });
  }

  /** If it throws, the write may be on some replicas, and will then spread to all. */
  async write(key: string, edit: Edit, { w, r }: Quorums): Promise<Outcome> {
    const known = needsRead(edit) ? await this.read(key, r) : undefined;
    return this.#counted(async ({ placement, isAlive }) => {
      const [groups, spare] = [placement.writers(key), placement.standIns(key)];
      const homes = groups.length > 1 ? placement.homes(key) : (groups[0] ?? []);
      const willing = [...homes, ...spare].filter(isAlive);
      const tooFew = `Fewer than ${w} replicas can be reached.`;
      if (willing.length < w) throw new Unanswered(tooFew, false);

      const self = this.#host.name;
      const { maker, outcome } = await this.#make(homes.includes(self) ? [self] : willing, {
        key,
        edit,
        known,
      });
      if (!("state" in outcome)) return outcome;

      const { state } = outcome;
      const copies = homes.map(async (home) => {
        if (home === maker) return home;
        const store = (node: string) =>
          this.#handoff.store(node, { key, state, hintFor: node === home ? undefined : home });
        if (await this.#reach(home, spare, store)) return home;
        // No one stands in, so the maker's own copy waits for that home. It does not count twice.
        store(maker).catch(ifUnanswered).catch(this.#host.report);
      });
      const isQuorum = (some: string[]) =>
        groups.every((group) => group.filter((home) => some.includes(home)).length >= w);
      if (!(await firstEnough(copies, isQuorum)))
        throw new Unanswered(`${tooFew} The write may still spread.`);
      return outcome;
    });
  }

  /** Another node is tried only if the last surely never got the order. */
  async #make(candidates: string[], { key, edit, known }: Pick<Order, "key" | "edit" | "known">) {
    const id = `${this.#host.name} ${this.#lifeOf(this.#host.name)} ${this.#orders++}`;
    for (const maker of candidates) {
      try {
        return {
          maker,
          outcome: await this.#edit(maker, { key, edit, known, id, life: this.#lifeOf(maker) }),
        };
      } catch (error) {
        if (!(error instanceof Unanswered) || error.mayHaveRun) throw error;
      }
    }
    throw new Unanswered("No replica can be reached.", false);
  }

  /** Asks a home or, failing that, a stand-in that no other home has taken. */
  async #reach<Answer>(home: string, spare: string[], ask: (node: string) => Promise<Answer>) {
    const { isAlive } = this.#membership;
    const answer = isAlive(home) ? await ask(home).catch(ifUnanswered) : undefined;
    const next = answer === undefined ? spare.findIndex(isAlive) : -1;
    const [standIn] = next < 0 ? [] : spare.splice(next, 1);
    return standIn ? ask(standIn).catch(ifUnanswered) : answer;
  }

  #lifeOf(name: string): number {
    return this.#membership.gossip.of(name)?.life ?? 0;
  }

  async #counted<Result>(call: (membership: Membership) => Promise<Result>): Promise<Result> {
    const { version } = this.#membership;
    this.#inFlight.set(version, (this.#inFlight.get(version) ?? 0) + 1);
    try {
      return await call(this.#membership);
    } finally {
      this.#inFlight.set(version, (this.#inFlight.get(version) ?? 1) - 1);
    }
  }
}
