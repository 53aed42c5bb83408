// Devices for tests: folders on this disk, each synced by a new client every time, as the command does it.
import { lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Route } from "@casebook/platform/api";
import { scratchDirectory } from "@casebook/platform/servers";
import { afterTest } from "@casebook/platform/testing";
import { STATE_FOLDER } from "../path-rules.ts";
import { Folder, type Options } from "./folder.ts";

/** Stands between the client and each of its requests. */
type Meddler = (route: Route, proceed: () => Promise<unknown>) => Promise<unknown>;

/** By path: a file's bytes as Latin-1, with a "*" after the path if it is executable, and "" for "folder/". */
function treeOf(root: string, below = ""): Record<string, string> {
  const entries = readdirSync(join(root, below)).flatMap((name): [string, string][] => {
    const path = below + name;
    const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
    if (name === STATE_FOLDER || !stats || stats.isSymbolicLink()) return [];
    if (stats.isDirectory()) return [[`${path}/`, ""], ...Object.entries(treeOf(root, `${path}/`))];
    return [[stats.mode & 0o100 ? `${path}*` : path, readFileSync(join(root, path), "latin1")]];
  });
  return Object.fromEntries(entries);
}

export function device(name: string, url: string, token: string) {
  const root = join(scratchDirectory(afterTest), name);
  mkdirSync(root);
  const at = (path: string) => join(root, path);
  const open = (options: Partial<Options> = {}) =>
    Folder.open(root, { server: { url, token, retries: 0 }, device: name, ...options });
  return {
    root,
    at,
    open,
    tree: () => treeOf(root),
    trash: () => Object.values(treeOf(at(`${STATE_FOLDER}/trash`))).filter(Boolean),
    write(files: Record<string, string | Buffer>) {
      for (const [path, content] of Object.entries(files)) {
        mkdirSync(dirname(at(path)), { recursive: true });
        writeFileSync(at(path), content);
      }
    },
    async sync({ meddle, ...options }: Partial<Options> & { meddle?: Meddler } = {}) {
      const folder = await open(options);
      const exchange = folder.remote.exchange.bind(folder.remote);
      const meddled = (...call: Parameters<typeof exchange>) => meddle?.(call[0], () => exchange(...call));
      if (meddle) Object.assign(folder.remote, { exchange: meddled });
      return folder.sync().finally(() => folder.close());
    },
  };
}

/** Does something just before the `nth` request to a route. */
export function before(route: Route, act: () => unknown, nth = 1): Meddler {
  let count = 0;
  return async (called, proceed) => {
    if (called === route && ++count === nth) await act();
    return proceed();
  };
}
