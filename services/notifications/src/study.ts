import type { Study } from "@casebook/platform/lab";
import { backoff } from "../labs/backoff.ts";
import { isolation } from "../labs/isolation.ts";
import { timers } from "../labs/timers.ts";
import { estimate } from "./estimate.ts";
import { seed } from "./seed.ts";

export const study: Study = { estimate, seed, labs: { timers, isolation, backoff } };
