// What the workers need of a provider. The three adapters differ in their protocols, and in what each error means.
import { retryAfterMs } from "@casebook/platform/egress";
import type { Channel, Subscription, Wording } from "../api.ts";

export const TIMEOUT_MS = 10_000;

export interface Letter extends Wording {
  /** The delivery's, and so the same on every try. */
  id: string;
  userId: string;
  kind: string;
  hasUrl: boolean;
  address: string;
  keys: Subscription["keys"] | null;
}

export interface Verdict {
  /** "gone" is permanent, and the address is no more. */
  is: "accepted" | "temporary" | "permanent" | "gone";
  /** Codes, and never a provider's own words: those may quote the address, and the sender can read this. */
  detail: string;
  retryAfterMs?: number;
}

export interface Provider {
  /** An error that is thrown counts as temporary. */
  send(letter: Letter): Promise<Verdict>;
  close(): unknown;
}

/** It never rejects. */
export type Send = (channel: Channel, letter: Letter) => Promise<Verdict>;

/** A refusal of our credentials is no fault of the message, which should be there still when they are mended. */
export function verdictOf(
  status: number,
  retryAfter: string | string[] | undefined,
  detail: string,
): Verdict {
  if (status < 300) return { is: "accepted", detail };
  const mayPass = status >= 500 || [401, 403, 408, 429].includes(status);
  return mayPass
    ? { is: "temporary", detail, retryAfterMs: retryAfterMs(retryAfter) }
    : { is: "permanent", detail };
}
