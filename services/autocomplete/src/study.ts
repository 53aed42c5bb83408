import type { Study } from "@casebook/platform/lab";
import { lookup } from "../labs/lookup.ts";
import { shards } from "../labs/shards.ts";
import { trending } from "../labs/trending.ts";
import { estimate } from "./estimate.ts";
import { seed } from "./seed.ts";

export const study: Study = { estimate, seed, labs: { lookup, shards, trending } };
