// Whether a history of calls could have come from a single copy, on which each call took effect at some instant between
// its start and its end. Wing and Gong's search, which remembers where it has been, on one key at a time.

/** No two calls write the same value. Null is a key's value before its first write. */
export interface Call {
  key: string;
  kind: "read" | "write" | "cas";
  /** What was read, or was to be written. */
  value: string | null;
  /** For a compare-and-set, the value that must be there. */
  expected?: string | null;
  /** Refused means that the comparison failed. An unknown call may take effect at any later time, or never. */
  outcome: "done" | "refused" | "unknown";
  beganAt: number;
  endedAt: number;
}

/** The keys whose calls have no such order. */
export function unlinearizableKeys(history: Call[]): string[] {
  const byKey = new Map<string, Call[]>();
  for (const call of history) byKey.get(call.key)?.push(call) ?? byKey.set(call.key, [call]);
  return [...byKey].flatMap(([key, calls]) => (hasOrder(withoutUnknowns(calls)) ? [] : key));
}

/**
 * Each open call would double the search. But a write that was seen took effect before it was seen, and one that was
 * never seen can be left out, along with the refusals that it might explain.
 */
function withoutUnknowns(calls: Call[]): Call[] {
  const seenAt = new Map<string | null | undefined, number>();
  const see = (value: Call["expected"], at: number) =>
    seenAt.set(value, Math.min(at, seenAt.get(value) ?? at));
  for (const { kind, outcome, value, expected, endedAt } of calls)
    if (outcome === "done" && kind !== "write") see(kind === "read" ? value : expected, endedAt);

  const isOpenWrite = ({ kind, outcome }: Call) => outcome === "unknown" && kind !== "read";
  // An open compare-and-set that was seen has itself seen what it expected. The loop reaches what it adds.
  const openWrites = new Map<Call["expected"], Call>(
    calls.filter(isOpenWrite).map((call) => [call.value, call]),
  );
  for (const [value, at] of seenAt) {
    const call = openWrites.get(value);
    if (call?.kind === "cas") see(call.expected, at);
  }
  const unseen = calls.filter((call) => isOpenWrite(call) && !seenAt.has(call.value));
  const doubtFrom = unseen.reduce(
    (soonest, { beganAt }) => Math.min(soonest, beganAt),
    Number.POSITIVE_INFINITY,
  );

  return calls.flatMap((call): Call[] => {
    if (call.outcome !== "unknown")
      return call.outcome === "refused" && call.endedAt >= doubtFrom ? [] : [call];
    const endedAt = isOpenWrite(call) ? seenAt.get(call.value) : undefined;
    return endedAt === undefined
      ? []
      : [{ ...call, outcome: "done", endedAt: Math.max(endedAt, call.beganAt) }];
  });
}

/** The value after the call, or undefined if the call cannot come next. */
function step(value: string | null, call: Call): string | null | undefined {
  if (call.kind === "read") return call.value === value ? value : undefined;
  const matches = call.kind === "write" || call.expected === value;
  if (call.outcome === "refused") return matches ? undefined : value;
  return matches ? call.value : undefined;
}

function hasOrder(unsorted: Call[]): boolean {
  const calls = unsorted.toSorted((a, b) => a.beganAt - b.beganAt);
  const visited = new Set<string>();
  // Every call before `next` has taken effect, but for those in `open`.
  const stack: { value: string | null; open: number[]; next: number }[] = [
    { value: null, open: [], next: 0 },
  ];

  for (let state = stack.pop(); state; state = stack.pop()) {
    const open = [...state.open];
    let { next } = state;
    // A call may come next only if it began before every waiting call had ended.
    let horizon = Math.min(...open.map((i) => calls[i]?.endedAt ?? 0));
    for (let call = calls[next]; call && call.beganAt <= horizon; call = calls[++next]) {
      open.push(next);
      horizon = Math.min(horizon, call.endedAt);
    }
    if (open.length === 0) return true;

    const moves = open.flatMap((i) => {
      const value = calls[i] && step(state.value, calls[i]);
      return value === undefined ? [] : { value, open: open.filter((other) => other !== i), next };
    });
    // A call that changes nothing is best done at once: no order is lost by it.
    const harmless = moves.find(({ value }) => value === state.value);
    for (const move of harmless ? [harmless] : moves.reverse()) {
      const place = JSON.stringify(move);
      if (!visited.has(place)) stack.push(move);
      visited.add(place);
    }
  }
  return false;
}
