import type { Study } from "@casebook/platform/lab";
import { blockSize } from "../labs/block-size.ts";
import { chunking } from "../labs/chunking.ts";
import { estimate } from "./estimate.ts";
import { seed } from "./seed.ts";

export const study: Study = { estimate, seed, labs: { chunking, "block-size": blockSize } };
