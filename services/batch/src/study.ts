import type { Study } from "@casebook/platform/lab";
import { combiner } from "../labs/combiner.ts";
import { membership } from "../labs/membership.ts";
import { memory } from "../labs/memory.ts";
import { ringBuffer } from "../labs/ring-buffer.ts";
import { estimate } from "./estimate.ts";

export const study: Study = { estimate, labs: { memory, membership, combiner, "ring-buffer": ringBuffer } };
