// Real nodes in this process, for tests.
import { join } from "node:path";
import { connect } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import { scratchDirectory } from "@casebook/platform/servers";
import type { Running } from "@casebook/platform/service";
import { sandbox } from "@casebook/platform/testing";
import { api } from "./api.ts";
import { kv } from "./index.ts";

export async function kvCluster(defer?: Parameters<typeof sandbox>[0], settings: NodeJS.ProcessEnv = {}) {
  const box = await sandbox(defer);
  const directory = join(scratchDirectory(box.defer), "kv");
  const [user, operatorToken] = [await box.user(), await box.token({ operator: true })];
  const nodes = new Map<string, Running>();
  const urlOf = (name: string) => nodes.get(name)?.url ?? "";
  const operate = (name: string) => connect(urlOf(name), operatorToken);

  /** Resolves once every running node trusts every other. */
  const whole = () =>
    until("the nodes to know each other", async () => {
      const views = await Promise.all([...nodes.keys()].map((name) => operate(name)(api.ring)));
      return views.every(({ urls }) => [...nodes.keys()].every((name) => urls[name] === urlOf(name)));
    });

  async function start(...names: string[]) {
    await Promise.all(
      names.map(async (name) =>
        nodes.set(name, await box.start(kv, { KV_DIRECTORY: directory, KV_NODE: name, ...settings })),
      ),
    );
    await whole();
  }
  await start("kv", "kv-2", "kv-3");

  return {
    ...{ box, directory, user, start, whole, operate, urlOf },
    on: (name: string, token = user.token) => connect(urlOf(name), token),
    async stop(...names: string[]) {
      await Promise.all(names.map((name) => nodes.get(name)?.stop()));
      for (const name of names) nodes.delete(name);
    },
    async catchUp() {
      for (const node of nodes.values()) await node.catchUp();
    },
  };
}
