// The command and the services run from bundles, not from source: one loads in a fraction of the time, and needs no
// compiler kept in each process. A bundle is split, so that a process loads only what it uses.
import { mkdir, readFile, realpath, rename, rm, symlink, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { Fixable } from "@casebook/platform/flow";
import type { BuildOptions, Message, Plugin } from "esbuild";
import { DIST, IS_CHECKOUT, ROOT } from "./layout.ts";

const TASKS = "services/**/*.task.ts";
const K6_SCRIPTS = "services/**/*.k6.ts";
const URLS = /new URL\("([\w-]+\.(?:task|k6))\.ts", import\.meta\.url\)|import\.meta\.url/g;

/** The file in a bundle that runs one instance: `node serve.mjs SERVICE`. */
export const SERVE = "serve.mjs";
/** What it is started with. glibc would keep a pool of freed memory for each of V8's threads: about 15 MB in all. */
export const SERVE_ENV = { MALLOC_ARENA_MAX: "1" };

/**
 * A service finds its migrations by `import.meta.url`, which must go on naming the source file, wherever the two are
 * moved together. The URL of a task or a k6 script is the exception: it names that one's own file in the bundle.
 */
const keepSourceUrls = (directory: string): Plugin => ({
  name: "keep-source-urls",
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
      if (path.endsWith("/infra/src/bundle.ts")) return; // This file only quotes the expression.
      const source = relative(directory, path).split("/").map(encodeURIComponent).join("/");
      const contents = (await readFile(path, "utf8")).replace(URLS, (_, script) =>
        script ? `new URL("${script}.mjs", import.meta.url)` : `new URL("${source}", import.meta.url).href`,
      );
      return { loader: "ts", contents };
    });
  },
});

const FOR_NODE: BuildOptions = {
  splitting: true,
  platform: "node",
  target: "node20",
  // Only a checkout ever asks for esbuild.
  external: ["pg-native", "esbuild"],
  // The CommonJS libraries in the bundle call require() for Node's own modules.
  banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
};
/** k6 cannot resolve packages, so each script is one file. */
const FOR_K6: BuildOptions = { external: ["k6", "k6/*"] };

/** Returns the files that were read, from the root, and those that were written. */
async function bundle(entryPoints: string[], directory: string, options: BuildOptions) {
  const { build } = await import("esbuild");
  await mkdir(directory, { recursive: true });
  const outdir = await realpath(directory);
  const { outputFiles = [], metafile } = await build({
    ...options,
    absWorkingDir: fileURLToPath(ROOT),
    entryPoints,
    entryNames: "[name]",
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    format: "esm",
    plugins: [keepSourceUrls(outdir)],
    logLevel: "silent",
    metafile: true,
    write: false,
  }).catch((failure: { errors?: Message[] }) => {
    const [{ location, text } = {}] = failure.errors ?? [];
    throw location ? new Fixable(`Mend ${location.file}:${location.line}: ${text}`) : failure;
  });
  // Another process may be loading these. It finds each whole, and a chunk before the entry point that names it.
  const isChunk = (path: string) => Number(/-[A-Z\d]{8}\.mjs/.test(path));
  for (const { path, contents } of outputFiles.sort((a, b) => isChunk(b.path) - isChunk(a.path))) {
    await writeFile(`${path}.${process.pid}`, contents);
    await rename(`${path}.${process.pid}`, path);
  }
  return { read: Object.keys(metafile?.inputs ?? {}), written: outputFiles.map(({ path }) => path) };
}

/**
 * Source maps put the real files in stack traces, and cost each process some memory. `scripts` are further entry
 * points, for a benchmark's peer that stands on the platform.
 */
export async function bundleServices(directory: string, sourcemap = false, scripts: URL[] = []) {
  const entryPoints = ["infra/src/serve.ts", TASKS, ...scripts.map((script) => fileURLToPath(script))];
  await bundle(entryPoints, directory, { ...FOR_NODE, sourcemap });
}

export const bundleCommand = (directory: string) =>
  Promise.all([
    bundle(["infra/src/cli.ts", TASKS], directory, FOR_NODE),
    bundle([K6_SCRIPTS], directory, FOR_K6),
  ]);

/** Gives a stack its services: those that were packed or, in a checkout, the source as it is now. */
export async function placeServices(directory: string, sourcemap = false): Promise<void> {
  await rm(directory, { recursive: true, force: true });
  if (!IS_CHECKOUT) return symlink(new URL("services", DIST), directory);
  await bundleServices(directory, sourcemap);
  // esbuild's process would stay for as long as the launcher does, with 200 MB.
  await (await import("esbuild")).stop();
}

/** The path of a load's script as k6 can run it. Only a command that runs from source has to build it. */
export async function forK6(script: URL, directory: string): Promise<string> {
  const path = fileURLToPath(script);
  if (!path.endsWith(".ts")) return path;
  const { written } = await bundle([path], join(directory, "k6"), FOR_K6);
  return written[0] ?? path;
}
