// The state machine of the strong buckets. One entry of the log is a batch of writes, and a key's version is the place in
// the log of its last write, so a version never comes round again.
import type { State } from "@casebook/raft";

/** The version of a key that has no value. */
export const ABSENT = "0";
const DAY_MS = 86_400_000;
const [KEYS, RETRIES] = ["key/", "retry/"];

export interface Write {
  key: string;
  /** Null deletes. */
  value: string | null;
  /** Makes it a compare-and-set. */
  ifVersion?: string;
  /** A write that is sent again with the same `key` here gets its first result, for at least a day. */
  retry?: { key: string; bodyHash: string };
}

export type Result = { version: string } | { refused: "changed" | "reused" };

/** The sender's clock is in the log, so that every node forgets the same retries. */
export const commandFor = (writes: Write[], sender: string, nowMs: number) =>
  JSON.stringify([sender, nowMs, writes]);

export function read(state: Pick<State, "get">, key: string): { value: string | null; version: string } {
  const row = state.get(KEYS + key);
  const cut = row?.indexOf(" ");
  return row
    ? { version: row.slice(0, cut), value: row.slice(Number(cut) + 1) }
    : { version: ABSENT, value: null };
}

function write(state: State, { key, value, ifVersion }: Write, version: string): Result {
  if (ifVersion !== undefined && ifVersion !== read(state, key).version) return { refused: "changed" };
  state.set(KEYS + key, value === null ? null : `${version} ${value}`);
  return { version: value === null ? ABSENT : version };
}

/** Retries are kept by period. One ends when two members' clocks say that it is a day old, so one wrong clock ends none. */
function periodAt(state: State, sender: string, nowMs: number): number {
  const period: { number: number; beganAtMs: number; clocks: Record<string, number> } = JSON.parse(
    state.get("period") ?? '{"number":1,"beganAtMs":0,"clocks":{}}',
  );
  period.clocks[sender] = nowMs;
  const [, agreedMs = 0] = Object.values(period.clocks).sort((a, b) => b - a);
  if (agreedMs >= period.beganAtMs + DAY_MS)
    [period.number, period.beganAtMs] = [period.number + 1, agreedMs];
  state.set("period", JSON.stringify(period));
  return period.number;
}

const retriesOf = (period: number) => `${RETRIES}${String(period).padStart(8, "0")}/`;

export function machine() {
  /** No one looks further back than the last period, so it is no matter that nodes sweep at their own pace. */
  let sweptTo = RETRIES;
  function sweep(state: State, period: number) {
    const end = retriesOf(period - 1);
    if (sweptTo >= end) return;
    const { entries, next } = state.scan(sweptTo, end, 8);
    for (const [key] of entries) state.set(key, null);
    sweptTo = next ?? end;
  }

  function writeOnce(state: State, one: Write, version: string, period: number): Result {
    if (!one.retry) return write(state, one, version);
    sweep(state, period);
    const { key, bodyHash } = one.retry;
    const row = state.get(retriesOf(period) + key) ?? state.get(retriesOf(period - 1) + key);
    const [firstHash, result]: [string, Result] = row
      ? JSON.parse(row)
      : [bodyHash, write(state, one, version)];
    if (!row) state.set(retriesOf(period) + key, JSON.stringify([bodyHash, result]));
    return firstHash === bodyHash ? result : { refused: "reused" };
  }

  return (state: State, command: string, index: number): Result[] => {
    const [sender, nowMs, writes]: [string, number, Write[]] = JSON.parse(command);
    const period = writes.some(({ retry }) => retry) ? periodAt(state, sender, nowMs) : 0;
    return writes.map((one, i) => writeOnce(state, one, `${index}.${i}`, period));
  };
}
