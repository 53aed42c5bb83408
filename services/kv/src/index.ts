// The key-value store. Each instance is a node with a disk of its own, linked to all the others. Eventual buckets are
// replicated in the Dynamo style, strong ones by Raft, and both stand on the same host and the same storage engines.
import { join } from "node:path";
import { Fixable } from "@casebook/platform/flow";
import { defineService } from "@casebook/platform/service";
import { BTree, LsmTree } from "@casebook/storage";
import { z } from "zod";
import { Catalog, FIRST_LAYOUT, FOUNDERS } from "./catalog.ts";
import { clusterRoutes } from "./cluster-routes.ts";
import { Contexts } from "./contexts.ts";
import { control } from "./control.ts";
import { dynamoNode } from "./eventual/node.ts";
import { claimName } from "./node/birth.ts";
import { openDirectory } from "./node/directory.ts";
import { Discovery } from "./node/discovery.ts";
import { RealHost } from "./node/host.ts";
import { Links } from "./node/links.ts";
import { asOutage, keyRoutes } from "./routes.ts";
import { Store } from "./store.ts";
import { Strong } from "./strong/strong.ts";

const ENGINES = { lsm: LsmTree, btree: BTree };

const config = z.object({
  KV_DIRECTORY: z.string("must be set to where the nodes keep their data"),
  KV_NODE: z
    .string("must be set")
    .regex(/^[a-z\d][a-z\d-]{0,31}$/, "may hold only lower-case letters, digits and hyphens"),
  KV_ENGINE: z.enum(["lsm", "btree"], "must be lsm or btree").default("lsm"),
});

export const kv = defineService({
  name: "kv",
  config,
  async start({ config, secret, db, instances, log, defer }) {
    const directory = join(config.KV_DIRECTORY, config.KV_NODE);
    const { name, life } = await claimName(await openDirectory(directory), config.KV_NODE, db, defer);
    async function openEngine(folder: string) {
      const path = join(directory, folder);
      const engine = await ENGINES[config.KV_ENGINE].open(await openDirectory(path)).catch((cause) => {
        throw new Fixable(`${path} cannot be opened with KV_ENGINE=${config.KV_ENGINE}: ${cause.message}.`, {
          cause,
        });
      });
      defer(() => engine.close());
      return engine;
    }
    const members = FOUNDERS.map((founder) => founder.name);
    const eventualEngine = await openEngine("eventual");
    const strongEngine = members.includes(name) ? await openEngine("strong") : undefined;

    const links = new Links(name, secret);
    const host = new RealHost(name, links, log);
    defer(() => {
      host.stop();
      links.close();
    });
    const dynamo = dynamoNode(host, eventualEngine, {
      life,
      firstLayout: FIRST_LAYOUT,
      seeds: () => links.names,
    });
    const { membership } = dynamo;
    const discovery = new Discovery(links, membership, instances, log);
    const strong = new Strong(host, strongEngine, { members, life, isAlive: membership.isAlive });

    const store = new Store(dynamo.coordinator, strong, new Contexts(secret));
    const catalog = new Catalog(strong, membership);
    const parts = {
      store,
      catalog,
      membership,
      discovery,
      links,
      control: control(host, dynamo, strong, store),
    };
    return {
      routes: [...keyRoutes(parts), ...clusterRoutes(name, parts)],
      upgrade: links.accept,
      workers: [
        {
          stop: () => discovery.stop(),
          catchUp: () => Promise.resolve(discovery.meeting).then(dynamo.catchUp).catch(asOutage),
        },
      ],
    };
  },
});
