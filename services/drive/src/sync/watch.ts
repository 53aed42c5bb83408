// Keeps a folder in sync: the disk's events and a long poll each say only "look again". Every look is a whole sync,
// so an event that is lost costs time and nothing else.
import { type FSWatcher, watch as watchFolder } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { api } from "../api.ts";
import { STATE_FOLDER } from "../path-rules.ts";
import type { Folder } from "./folder.ts";
import { isRefusal, Outage } from "./remote.ts";
import type { Report } from "./report.ts";

/** A sync waits for the disk to be still this long, so that a save or an `rm -r` is seen whole, but not for ever. */
const [STILL_MS, PATIENCE_MS] = [200, 5000];
const RETRY_MS = 5000;
const POLL_SECONDS = 25;

interface Listeners {
  onSync(report: Report): void;
  onOutage(message: string): void;
}

/** Runs until `signal` aborts, or something goes wrong that waiting cannot mend. */
export async function watch(
  folder: Folder,
  { onSync, onOutage }: Listeners,
  signal: AbortSignal,
): Promise<void> {
  const watchers = new Map<string, FSWatcher>();
  let stirred = new AbortController();
  let stirredAt = 0;
  function stir() {
    stirredAt = performance.now();
    stirred.abort();
  }

  /** One watcher for each folder, not for each file. Returns whether any is new, and so may have missed something. */
  function follow(): boolean {
    const folders = new Set([""]);
    for (const { path, kind } of folder.state.base.values()) if (kind === "folder") folders.add(path);
    for (const path of watchers.keys()) if (!folders.has(path)) forget(path);
    const before = watchers.size;
    for (const path of folders) {
      if (watchers.has(path)) continue;
      try {
        const watcher = watchFolder(join(folder.root, path), (event, name) => {
          if (name === STATE_FOLDER) return;
          // If that was a folder, its watcher is on one that has gone.
          if (event === "rename" && name) forget(join(path, name));
          stir();
        });
        watchers.set(path, watcher.on("error", stir));
      } catch {
        // It has gone, or the system has no more watchers. It is still looked at when each poll ends.
      }
    }
    return watchers.size > before;
  }

  function forget(path: string): void {
    watchers.get(path)?.close();
    watchers.delete(path);
  }

  async function untilNews(): Promise<void> {
    const { namespaceId: id, cursor } = folder.state;
    const input = { params: { id }, query: { cursor, limit: 1, wait: POLL_SECONDS } };
    // Whatever is wrong, the sync that follows meets it too.
    await folder.remote
      .ask(api.changes, input, AbortSignal.any([signal, stirred.signal]))
      .catch(async (error) => {
        if (!stirred.signal.aborted && !isRefusal(error, 410)) await sleep(RETRY_MS, undefined, { signal });
      });
    const deadline = performance.now() + PATIENCE_MS;
    while (performance.now() < Math.min(stirredAt + STILL_MS, deadline)) await sleep(STILL_MS / 4);
  }

  try {
    while (!signal.aborted) {
      stirred = new AbortController();
      try {
        onSync(await folder.sync());
        if (!follow()) await untilNews();
      } catch (error) {
        if (!(error instanceof Outage || isRefusal(error, 409, 500, 507))) throw error;
        onOutage(error.message);
        await sleep(RETRY_MS, undefined, { signal });
      }
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    for (const path of watchers.keys()) forget(path);
  }
}
