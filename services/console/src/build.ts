// Builds the pages with Vite, unless they were last built from the same sources. It runs in a process of its own,
// so that the launcher does not keep the compiler's memory.
import { createHash } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Fixable } from "@casebook/platform/flow";
import { execa } from "execa";
import { lock } from "proper-lockfile";
import { glob } from "tinyglobby";
import { BUILT } from "./built.ts";

const STAMP = `${BUILT}sources.sha256`;
/** Everything that a browser may import. */
const SOURCES = [
  "services/console/web/**",
  "services/*/src/{api,client}.ts",
  "packages/platform/src/api/**",
  "packages/algorithms/*/src/**",
  "package-lock.json",
];

export async function hashOfSources(root: URL): Promise<string> {
  const hash = createHash("sha256");
  const ignore = ["**/*.test.ts", "**/node_modules"];
  // Given a directory that ends in a slash, the library finds nothing below it.
  const cwd = resolve(fileURLToPath(root));
  for (const path of (await glob(SOURCES, { cwd, ignore })).sort())
    hash.update(path).update(await readFile(new URL(path, root)));
  return hash.digest("hex");
}

export async function buildPages(root: URL, progress: (message: string) => void = () => {}): Promise<void> {
  const wanted = await hashOfSources(root);
  const isBuilt = async () => (await readFile(STAMP, "utf8").catch(() => "")) === wanted;
  if (await isBuilt()) return;

  const unlock = await lock(BUILT, {
    realpath: false,
    retries: { retries: 600, factor: 1, minTimeout: 200 },
  });
  try {
    if (await isBuilt()) return;
    progress("Building the console");
    const options = {
      cwd: new URL("..", import.meta.url),
      preferLocal: true,
      env: { NODE_ENV: "production" },
    };
    await execa("vite", ["build", "web", "--logLevel", "error"], options).catch((error) => {
      throw new Fixable(`The console does not build:\n${error.stderr || error.message}`);
    });
    await writeFile(STAMP, wanted);
  } finally {
    await unlock();
  }
}
