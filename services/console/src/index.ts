// The console: a React app, and the little that it needs beyond the other services' APIs. It has no tables.
import { defineService } from "@casebook/platform/service";
import { z } from "zod";
import { type Catalogue, Library } from "./library.ts";
import { liveMap } from "./map.ts";
import { pages } from "./pages.ts";
import { routes } from "./routes.ts";
import { Runs } from "./runs.ts";
import { serverProbes } from "./servers.ts";
import { visitor } from "./visits.ts";

/** Services and studies are listed in `infra`, which a service may not import, so it is handed them. */
export const consoleOf = (services: string[], catalogue: Catalogue) =>
  defineService({
    name: "console",
    config: z.object({}),
    async start({ db, instances, forwarding, openRedis, openEvents, openBlobs }) {
      const library = await Library.open(catalogue);
      const runs = new Runs(await openBlobs());
      const redis = await openRedis({ commandTimeout: 1000, socketTimeout: 1000 });
      const map = liveMap(services, instances, serverProbes(db, redis, await openEvents()));
      return { routes: routes(library, runs, map, visitor(instances, forwarding)), fallback: pages() };
    },
  });
