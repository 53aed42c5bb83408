// HTTP in, HTTP out.
import { handle } from "@casebook/platform/service";
import { api } from "./api.ts";
import { recordedIn } from "./figures.ts";
import type { Library } from "./library.ts";
import type { LiveMap } from "./map.ts";
import type { Runs } from "./runs.ts";
import type { Visit } from "./visits.ts";

export const routes = (library: Library, runs: Runs, map: LiveMap, visit: Visit) => [
  handle(api.studies, async () => ({ items: library.studies })),
  handle(api.source, ({ query }) => library.read(query.path)),

  handle(api.experiments, async ({ params }) => {
    const recorded = recordedIn(await library.caseStudy(params.name));
    const items = recorded.map(async (experiment) => ({
      ...experiment,
      own: await runs.last(experiment.name),
    }));
    return { items: await Promise.all(items) };
  }),

  handle(api.map, ({ query }) => map(query.wait)),
  handle(api.visit, ({ body, req }) => visit(body, req)),
];
