// The benchmarks of each study.
import type { Experiment } from "@casebook/platform/lab";
import { keystrokes } from "./autocomplete/keystrokes.ts";
import { lookups } from "./autocomplete/lookups.ts";
import { snapshot } from "./autocomplete/snapshot.ts";
import { sortUrls, topAddresses, topUrls } from "./batch/contests.ts";
import { small, tenfold } from "./batch/sizes.ts";
import { idle } from "./chat/idle.ts";
import { direct, rooms } from "./chat/messages.ts";
import { firstSync } from "./drive/first-sync.ts";
import { insert } from "./drive/insert.ts";
import { memory } from "./drive/memory.ts";
import { home } from "./feed/home.ts";
import { pushes } from "./feed/pushes.ts";
import { visibility } from "./feed/visibility.ts";
import { clients } from "./gateway/clients.ts";
import { decisions } from "./gateway/decisions.ts";
import { proxy } from "./gateway/proxy.ts";
import { ring } from "./gateway/ring.ts";
import { engine } from "./kv/engine.ts";
import { memory as kvMemory } from "./kv/memory.ts";
import { strong } from "./kv/strong.ts";
import { writes } from "./kv/writes.ts";
import { schedules } from "./notifications/schedules.ts";
import { throughput } from "./notifications/throughput.ts";
import { crawl } from "./search/crawl.ts";
import { indexing } from "./search/indexing.ts";
import { queries } from "./search/queries.ts";
import { bloom } from "./shortener/bloom.ts";
import { creates } from "./shortener/creates.ts";
import { redirects } from "./shortener/redirects.ts";
import { footprint } from "./stack/footprint.ts";

export const benchmarks: Record<string, Record<string, Experiment>> = {
  autocomplete: { lookups, keystrokes, snapshot },
  batch: {
    "top-ipv4": topAddresses,
    "top-urls": topUrls,
    sort: sortUrls,
    small,
    "top-ipv4-tenfold": tenfold("top", "ipv4", 20e6),
    "top-urls-tenfold": tenfold("top", "urls", 20e6),
    "sort-tenfold": tenfold("sort", "urls", 10e6),
  },
  shortener: { redirects, creates, bloom },
  gateway: { decisions, proxy, ring, clients },
  chat: { direct, rooms, idle },
  drive: { insert, "first-sync": firstSync, memory },
  feed: { home, pushes, visibility },
  notifications: { throughput, schedules },
  search: { crawl, queries, indexing },
  kv: { writes, engine, memory: kvMemory, strong },
  stack: { footprint },
};
