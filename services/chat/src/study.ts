import type { Study } from "@casebook/platform/lab";
import { groups } from "../labs/groups.ts";
import { transports } from "../labs/transports.ts";
import { estimate } from "./estimate.ts";
import { seed } from "./seed.ts";

export const study: Study = { estimate, seed, labs: { transports, groups } };
