// The store's promise, as a check of what clients were told against what is there in the end.

export interface Attempt {
  /** No two attempts write the same. Null for a deletion. */
  value: string | null;
  /** The values that the client had read with its context. */
  replaces: string[];
  outcome: "acknowledged" | "refused" | "unknown";
}

/** The faults of one key, whose siblings are now `present`. */
export function faultsOf(attempts: Attempt[], present: string[]) {
  const live = attempts.filter(({ outcome }) => outcome !== "refused");
  // A value is accounted for if it is there, or was replaced by one that is accounted for.
  const accounted = new Set<string | null>([...present, null]);
  const byValue = new Map<string | null, string[]>();
  for (const { value, replaces } of live) byValue.set(value, [...(byValue.get(value) ?? []), ...replaces]);
  for (const value of accounted) for (const replaced of byValue.get(value) ?? []) accounted.add(replaced);

  const acknowledged = live.filter(({ outcome }) => outcome === "acknowledged");
  const gone = new Set(acknowledged.flatMap(({ replaces }) => replaces));
  return {
    lost: acknowledged.filter(({ value }) => !accounted.has(value)).length,
    revived: present.filter((value) => gone.has(value)).length,
    strays: present.filter((value) => !byValue.has(value)).length,
  };
}
