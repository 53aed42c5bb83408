import type { Study } from "@casebook/platform/lab";
import { algorithms } from "../labs/algorithms.ts";
import { hotKeys } from "../labs/hot-keys.ts";
import { rebalance } from "../labs/rebalance.ts";
import { twoTier } from "../labs/two-tier.ts";
import { estimate } from "./estimate.ts";

export const study: Study = {
  estimate,
  labs: { algorithms, "two-tier": twoTier, rebalance, "hot-keys": hotKeys },
};
