// The state machine of the strong buckets. One entry of the log is a batch of writes, and a key's version is the place in
// the log of its last write, so a version never comes round again.
import type { State } from "@casebook/raft";

/** The version of a key that has no value. */
export const ABSENT = "0";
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

/** The day is the sender's, and in the log, so that every node forgets the same retries. */
export const commandFor = (writes: Write[], nowMs: number) =>
  JSON.stringify([Math.floor(nowMs / 86_400_000), writes]);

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

export function machine() {
  /** No one looks at the days before the last three, so it is no matter that nodes sweep them at their own pace. */
  let sweptTo = RETRIES;
  function sweep(state: State, day: number) {
    const end = `${RETRIES}${day - 2}/`;
    const { entries, next } = sweptTo < end ? state.scan(sweptTo, end, 8) : { entries: [], next: sweptTo };
    for (const [key] of entries) state.set(key, null);
    sweptTo = next ?? end;
  }

  function writeOnce(state: State, one: Write, version: string, sentOn: number): Result {
    if (!one.retry) return write(state, one, version);
    // The day never goes back, whatever a sender's clock says.
    const day = Math.max(sentOn, Number(state.get("day") ?? 0));
    state.set("day", String(day));
    sweep(state, day);
    const keyOn = (day: number) => `${RETRIES}${day}/${one.retry?.key}`;
    const row = state.get(keyOn(day)) ?? state.get(keyOn(day - 1));
    const [bodyHash, result]: [string, Result] = row
      ? JSON.parse(row)
      : [one.retry.bodyHash, write(state, one, version)];
    if (!row) state.set(keyOn(day), JSON.stringify([bodyHash, result]));
    return bodyHash === one.retry.bodyHash ? result : { refused: "reused" };
  }

  return (state: State, command: string, index: number): Result[] => {
    const [day, writes]: [number, Write[]] = JSON.parse(command);
    return writes.map((one, i) => writeOnce(state, one, `${index}.${i}`, day));
  };
}
