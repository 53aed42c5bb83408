// The iterative lookup. Ask the nearest nodes known for nearer ones, three at a time so that a dead one holds nothing up,
// until the k nearest have all answered. Each answer at least halves the distance, so it takes about log n steps.
import { type Contact, nearestTo } from "./table.ts";

const AT_A_TIME = 3;

export interface Answer {
  contacts: Contact[];
  value?: string;
}

export interface Found {
  /** The nearest nodes that answered. */
  nearest: Contact[];
  value?: string;
  /** The length of the chain of referrals that led to the value, or else to the nearest node. */
  hops: number;
  asked: number;
}

type Candidate = Contact & { hops: number; state: "new" | "asked" | "answered" | "failed" };

/** `ask` resolves with nothing if the node is silent. The search ends early at a value. */
export function lookUp(
  id: string,
  k: number,
  start: Contact[],
  ask: (contact: Contact) => Promise<Answer | undefined>,
): Promise<Found> {
  const candidates = new Map<string, Candidate>();
  const add = (contacts: Contact[], hops: number) => {
    for (const { id, address } of contacts)
      if (!candidates.has(id)) candidates.set(id, { id, address, hops, state: "new" });
  };
  add(start, 1);

  return new Promise((resolve, reject) => {
    let [asked, inFlight, isOver] = [0, 0, false];
    const best = () =>
      nearestTo(
        id,
        [...candidates.values()].filter(({ state }) => state !== "failed"),
      ).slice(0, k);

    function end(hops: number, value?: string) {
      isOver = true;
      const answered = best().filter(({ state }) => state === "answered");
      resolve({ nearest: answered.map(({ id, address }) => ({ id, address })), value, hops, asked });
    }

    async function query(candidate: Candidate) {
      candidate.state = "asked";
      asked++;
      inFlight++;
      const answer = await ask({ id: candidate.id, address: candidate.address });
      inFlight--;
      if (isOver) return;
      candidate.state = answer ? "answered" : "failed";
      add(answer?.contacts ?? [], candidate.hops + 1);
      answer?.value === undefined ? proceed() : end(candidate.hops, answer.value);
    }

    function proceed() {
      const nearest = best();
      if (nearest.every(({ state }) => state === "answered")) return end(nearest[0]?.hops ?? 0);
      for (const candidate of nearest)
        if (candidate.state === "new" && inFlight < AT_A_TIME) query(candidate).catch(reject);
    }
    proceed();
  });
}
