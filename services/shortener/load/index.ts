import type { Load } from "@casebook/platform/lab";
import { audit, lose } from "./audit.ts";
import { prepare } from "./prepare.ts";

const shared = { rate: 500, prepare, audit, lose, outlivesPostgres: ["click"] };

export const shortenerLoad: Load = { script: new URL("shortener.k6.ts", import.meta.url), ...shared };

/** The cache has no process of its own, so it is loaded through the shortener. */
export const cacheLoad: Load = { script: new URL("cache.k6.ts", import.meta.url), ...shared };
