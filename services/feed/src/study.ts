import type { Study } from "@casebook/platform/lab";
import { fanout } from "../labs/fanout.ts";
import { inactive } from "../labs/inactive.ts";
import { paging } from "../labs/paging.ts";
import { estimate } from "./estimate.ts";
import { seed } from "./seed.ts";

export const study: Study = { estimate, seed, labs: { fanout, inactive, paging } };
