// What a fault is, and what all of them use.
import type { Harm, Load } from "@casebook/platform/lab";
import type { Stack } from "../launcher/control.ts";
import type { Rig } from "./rig.ts";

export interface Scene {
  rig: Rig;
  /** As it was just before. */
  stack: Stack;
  loads: Load[];
  /** Chosen by the seed. */
  pick<Item>(items: Item[]): Item;
  /** Resolves when the fault has lasted as long as it should. */
  endure(): Promise<void>;
}

interface Pace {
  perSecond: number;
  slowestMs: number;
}

export interface Fault {
  /** What is done. */
  does: string;
  seconds: number;
  /** About how long the mending takes after that. The load is made to last for it. */
  mendSeconds?: number;
  /** What `inflict` finds out for itself, to show that the fault was real. */
  proof: string;
  /** Causes the fault, endures it and mends it. Resolves once what was broken is ready again, with the proof. */
  inflict(scene: Scene): Promise<boolean>;
  /** The proof, where it lies in how the load was answered. */
  shows?(calm: Pace, during: Pace): boolean;
  /** Whether a study can have this fault, if not all can. */
  suits?(load: Load): boolean;
  /** Whether no request at all may fail. */
  unnoticed?: boolean;
  /** Whether clients lose their connections, and so get no answer at all. */
  disconnects?: boolean;
  /** Whether the rate is multiplied by this much meanwhile. */
  surge?: number;
  /** Whether an instance may never send the telemetry that it had in hand. */
  losesTelemetry?: boolean;
  stopsPostgres?: boolean;
  harm?: Harm;
}

export function signal(pid: number | null | undefined, name: NodeJS.Signals): void {
  if (!pid) throw new Error("The process to be signalled is not running");
  process.kill(pid, name);
}

/** Runs `meanwhile` with these processes held still. */
export async function whileFrozen<T>(
  pids: (number | null | undefined)[],
  meanwhile: () => Promise<T>,
): Promise<T> {
  for (const pid of pids) signal(pid, "SIGSTOP");
  try {
    return await meanwhile();
  } finally {
    for (const pid of pids) signal(pid, "SIGCONT");
  }
}

export const fails = (attempt: Promise<unknown>) =>
  attempt.then(
    () => false,
    () => true,
  );
