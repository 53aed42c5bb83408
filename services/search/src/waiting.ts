// Waits for a crawl, for a command, a seed or a load. The crawl goes on through a restart, and so does the wait.
import { setTimeout as sleep } from "node:timers/promises";
import { type Client, Problem } from "@casebook/platform/api";
import { Fixable } from "@casebook/platform/flow";
import { api, type Crawl } from "./api.ts";

const POLL_MS = 100;
/** For how long the service may be out of reach, or fail to build a segment. */
const PATIENCE_MS = 60_000;

/** Asks until `isDone` says so. */
export async function untilIndexed(call: Client, isDone: () => Promise<boolean>): Promise<void> {
  for (let wellAt = performance.now(); ; await sleep(POLL_MS)) {
    try {
      if (await isDone()) return;
      const { failure } = await call(api.status);
      if (failure) throw new Fixable(`The pages are stored, but the index is not being built: ${failure}`);
      wellAt = performance.now();
    } catch (error) {
      const isRefusal = error instanceof Problem && error.status < 500 && error.status !== 429;
      if (isRefusal || performance.now() - wellAt > PATIENCE_MS) throw error;
    }
  }
}

export async function untilSearchable(
  call: Client,
  crawl: Crawl,
  onProgress?: (crawl: Crawl) => void,
): Promise<Crawl> {
  await untilIndexed(call, async () => {
    crawl = await call(api.getCrawl, { params: { id: crawl.id } });
    onProgress?.(crawl);
    return crawl.state === "searchable";
  });
  return crawl;
}
