import type { Study } from "@casebook/platform/lab";
import { cap } from "../labs/cap.ts";
import { dht } from "../labs/dht.ts";
import { elections } from "../labs/elections.ts";
import { engines } from "../labs/engines.ts";
import { gossip } from "../labs/gossip.ts";
import { quorums } from "../labs/quorums.ts";
import { rebalance } from "../labs/rebalance.ts";
import { repair } from "../labs/repair.ts";
import { estimate, kademliaEstimate, raftEstimate } from "./estimate.ts";
import { seed } from "./seed.ts";

export const study: Study = {
  estimate,
  seed,
  labs: { quorums, repair, gossip, engines, rebalance, cap, elections, dht },
};
export const raftStudy: Study = { estimate: raftEstimate, labs: {} };
export const kademliaStudy: Study = { estimate: kademliaEstimate, labs: {} };
