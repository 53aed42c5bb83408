// A limit, and what asking about one returns. Both stores, and the limiter above them, speak in these terms.
import { hash32 } from "@casebook/hashing";
import type { Rate } from "@casebook/rate-limit";

export interface Limit extends Rate {
  name: string;
  /** Starts every key. It changes with the rate, so that no state is read under a rate it was not written for. */
  prefix: string;
  /** Whether instances may draw calls in advance, and spend them without asking. */
  twoTier: boolean;
}

type Spec = Pick<Limit, "name" | "limit" | "windowMs"> & Partial<Omit<Limit, "prefix">>;

export function defineLimit(spec: Spec): Limit {
  const { name, limit, windowMs, algorithm = "token-bucket", twoTier = false } = spec;
  const rate = {
    algorithm,
    limit,
    windowMs,
    burst: spec.burst ?? limit,
    bucketMs: spec.bucketMs ?? windowMs,
  };
  return { name, prefix: `${name}:${hash32(JSON.stringify(rate)).toString(36)}:`, twoTier, ...rate };
}

/** For how long an admitted call can count against later ones. */
export const memoryMs = ({ limit, windowMs, burst, bucketMs }: Limit) =>
  Math.max(windowMs + bucketMs, (burst * windowMs) / limit);

/** One client under one limit. */
export interface Check {
  limit: Limit;
  client: string;
}

export const keyOf = ({ limit, client }: Check) => limit.prefix + client;

export interface Standing {
  limit: Limit;
  remaining: number;
  /** How long until `remaining` grows. */
  nextMs: number;
}

export interface Decision {
  /** How many calls were admitted. Each was charged to every limit. */
  granted: number;
  /** How long they must wait their turn. */
  delayMs: number;
  standings: Standing[];
}

export interface Store {
  /** Admits as many of `calls` as all the limits have room for, atomically. With 0 it only looks. */
  take(checks: Check[], calls: number): Decision | Promise<Decision>;
}

/** Whole milliseconds that never go back. They start near the wall clock's, so that windows turn with Redis's. */
export const monotonicMs = () => Math.floor(performance.timeOrigin + performance.now());
