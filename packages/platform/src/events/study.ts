import type { Study } from "../lab/index.ts";
import { estimate } from "./estimate.ts";
import { outbox } from "./labs/outbox.ts";
import { partitions } from "./labs/partitions.ts";

export const study: Study = { estimate, labs: { outbox, partitions } };
