// The routes of buckets, the ring and its nodes.
import { invalid } from "@casebook/platform/api";
import { type Endpoint, handle } from "@casebook/platform/service";
import { api, type Ring } from "./api.ts";
import { PARTITIONS, prefixOf } from "./eventual/keys.ts";
import { asOutage, type Parts } from "./routes.ts";

export function clusterRoutes(
  self: string,
  { catalog, control, membership, discovery, links }: Parts,
): Endpoint[] {
  function ring(): Ring {
    const { placement, isAlive } = membership;
    return {
      ...placement.layout,
      stage: placement.stage,
      urls: Object.fromEntries([...links.urls].filter(([name]) => isAlive(name))),
      firstHomes: Array.from(
        { length: PARTITIONS },
        (_, partition) => placement.readers(prefixOf(1, partition))[0] ?? "",
      ),
    };
  }

  const inRing = () => [...membership.placement.layout.from, ...membership.placement.layout.to];
  const names = () => [...new Set([...inRing().map(({ name }) => name), self, ...links.names])].sort();

  async function isolate(name: string, seconds: number): Promise<void> {
    if (!names().includes(name))
      throw invalid("name", `is not a node: choose from ${names().join(", ")}`, 404);
    await control.isolate(name, seconds);
  }

  const endpoints = [
    handle(api.listBuckets, async () => ({ items: await catalog.buckets(), next: null })),
    handle(api.createBucket, async ({ params: { name }, body: { n, w, r } }) => {
      await catalog.createBucket({ name, consistency: "eventual", n, w, r });
      return catalog.bucket(name);
    }),
    handle(api.ring, async () => ring()),
    handle(api.listNodes, async () => {
      const nodes = names().map(async (name) => ({
        name,
        zone: inRing().findLast((node) => node.name === name)?.zone ?? null,
        state: (await control.stateOf(name)) ?? null,
      }));
      return { items: await Promise.all(nodes), next: null };
    }),
    handle(api.addNode, ({ params, body }) => catalog.addNode(params.name, body.zone).then(ring)),
    handle(api.removeNode, ({ params }) => catalog.removeNode(params.name).then(ring)),
    handle(api.isolate, ({ params, body }) => isolate(params.name, body.seconds)),
    handle(api.heal, ({ params }) => isolate(params.name, 0)),
  ];
  return endpoints.map(({ route, run }) => ({
    route,
    run: (call) =>
      Promise.resolve(discovery.meeting)
        .then(() => run(call))
        .catch(asOutage),
  }));
}
