// Services run from a bundle, not from source: it loads in a third of the time, and needs no compiler kept
// in each process. Building one takes well under a second, so every start does, and it is never out of date.
import { readFile } from "node:fs/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Fixable } from "@casebook/platform/flow";
import { build, type Message, type Plugin } from "esbuild";
import { ROOT } from "./studies.ts";

const TASKS = "services/**/*.task.ts";
const URLS = /new URL\("([\w-]+\.task)\.ts", import\.meta\.url\)|import\.meta\.url/g;

/**
 * A service finds its migrations by `import.meta.url`, which must go on naming the source file. The URL of a task
 * is the exception: it names the task's own file in the bundle.
 */
const keepSourceUrls: Plugin = {
  name: "keep-source-urls",
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
      const source = await readFile(path, "utf8");
      return {
        loader: "ts",
        contents: source.replace(URLS, (_, task) =>
          task ? `new URL("${task}.mjs", import.meta.url)` : JSON.stringify(pathToFileURL(path)),
        ),
      };
    });
  },
};

/** The file in a bundle that runs one instance: `node serve.mjs SERVICE`. */
export const SERVE = "serve.mjs";
/** What it is started with. glibc would keep a pool of freed memory for each of V8's threads: about 15 MB in all. */
export const SERVE_ENV = { MALLOC_ARENA_MAX: "1" };

/**
 * Source maps put the real files in stack traces, and cost each process some memory. `scripts` are further entry
 * points, for a benchmark's peer that stands on the platform.
 */
export async function bundleServices(
  directory: string,
  sourcemap = false,
  scripts: URL[] = [],
): Promise<void> {
  await build({
    absWorkingDir: fileURLToPath(ROOT),
    entryPoints: ["infra/src/serve.ts", TASKS, ...scripts.map((script) => fileURLToPath(script))],
    entryNames: "[name]",
    outdir: directory,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    sourcemap,
    splitting: true, // So that each process loads only its own service.
    platform: "node",
    format: "esm",
    target: "node20",
    external: ["pg-native"],
    // The CommonJS libraries in the bundle call require() for Node's own modules.
    banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
    plugins: [keepSourceUrls],
    logLevel: "silent",
  }).catch((failure: { errors?: Message[] }) => {
    const [{ location, text } = {}] = failure.errors ?? [];
    throw location ? new Fixable(`Mend ${location.file}:${location.line}: ${text}`) : failure;
  });
}
