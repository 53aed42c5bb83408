// Restarts a service when its source is edited, and all of them when a shared package is. An edit that does
// not run is reported, and the next one tries again.
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { buildPages } from "@casebook/console/build";
import { batched } from "@casebook/platform/flow";
import { bundleServices } from "../bundle.ts";
import type { Home } from "../home.ts";
import { ROOT } from "../studies.ts";
import type { Member } from "./fleet.ts";

/** Returns the way to stop watching. */
export async function restartOnEdit(home: Home, fleet: Member[], progress: (message: string) => void) {
  let watching = true;
  // Edits that arrive during a restart share the next one.
  const restartFor = batched(async (paths: string[]) => {
    const affects = ({ service }: Member) =>
      paths.some((path) => path.startsWith("packages/") || path.startsWith(`services/${service}/`));
    await bundleServices(home.path("bundle"), true);
    await buildPages(ROOT, progress);
    for (const { child } of fleet.filter(affects)) {
      progress(`Restarting ${child.name}`);
      await child.stop();
      if (watching)
        await child.start().then(
          () => progress(`${child.name} is ready`),
          (error) => progress(error.message),
        );
    }
    return paths;
  });

  const { watch } = await import("chokidar");
  const watcher = watch(["services", "packages"], {
    cwd: fileURLToPath(ROOT),
    ignoreInitial: true,
    ignored: /\/(node_modules|\.turbo|dist(\.lock)?)$/,
    awaitWriteFinish: { stabilityThreshold: 100, pollInterval: 25 },
  });
  watcher.on("all", (_event, path) => {
    if (/(?<!\.test)\.ts$|\.(sql|tsx|css|html)$/.test(path))
      restartFor(path).catch((error) => progress(error.message));
  });
  await once(watcher, "ready");
  return () => {
    watching = false;
    return watcher.close();
  };
}
