import type { Study } from "@casebook/platform/lab";
import { politeness } from "../labs/politeness.ts";
import { index } from "../labs/postings.ts";
import { seenUrls } from "../labs/seen-urls.ts";
import { estimate } from "./estimate.ts";
import { seed } from "./seed.ts";

export const study: Study = { estimate, seed, labs: { politeness, "seen-urls": seenUrls, index } };
