// Three nodes of each contestant, with their default settings, behind one face.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { SERVE_ENV } from "@casebook/infra/bundle";
import { api } from "@casebook/kv/api";
import { connect } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import { newUsers, type Setup, scratchDatabase } from "@casebook/platform/lab";
import { Child, freePort, type Program } from "@casebook/platform/servers";
import { bundled, startProcess } from "../processes.ts";

export const VALUE_BYTES = 256;
export const NODES = ["kv", "kv-2", "kv-3"];

export interface Cluster {
  nodes: { url: string; child: Child }[];
  /** What the script calls it, the value as the script sends it, and any token. */
  args: [store: string, value: string, ...token: string[]];
  leader(): Promise<Cluster["nodes"][number]>;
  put(url: string, key: string, signal: AbortSignal): Promise<Response>;
  holds(url: string, key: string): Promise<boolean>;
}

const ETCD: Program = {
  title: "etcd 3",
  binary: "etcd",
  version: ["--version", /etcd Version: (\d+)/],
  minMajor: 3,
  conda: "etcd=3",
  brew: "etcd",
  apt: "etcd-server",
  site: "https://etcd.io",
};

export async function startEtcd({ scratch, defer }: Setup): Promise<Cluster> {
  const program = await scratch.find(ETCD);
  const origin = async () => `http://127.0.0.1:${await freePort()}`;
  const members = await Promise.all(
    NODES.map(async (name) => ({ name, url: await origin(), peerUrl: await origin() })),
  );
  const nodes = members.map(({ name, url, peerUrl }) => {
    const flags = {
      name,
      "data-dir": join(scratch.directory, `etcd-${name}`),
      "listen-client-urls": url,
      "advertise-client-urls": url,
      "listen-peer-urls": peerUrl,
      "initial-advertise-peer-urls": peerUrl,
      "initial-cluster": members.map((member) => `${member.name}=${member.peerUrl}`).join(),
    };
    const child = new Child({
      name: `etcd ${name}`,
      command: [program, ...Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`)],
      env: { PATH: process.env.PATH },
      logFile: join(scratch.directory, `etcd-${name}.log`),
      isReady: async () => (await fetch(`${url}/health`, { signal: AbortSignal.timeout(2000) })).ok,
    });
    defer(() => child.stop());
    return { url, child };
  });
  await Promise.all(nodes.map(({ child }) => child.start()));

  const value = randomBytes(VALUE_BYTES).toString("base64");
  const post = (url: string, body: object, signal?: AbortSignal) =>
    fetch(url, { method: "POST", body: JSON.stringify(body), signal });
  return {
    nodes,
    args: ["etcd", value],
    leader: () =>
      until("etcd's leader", async () => {
        for (const node of nodes) {
          const { header, leader } = JSON.parse(
            await (await post(`${node.url}/v3/maintenance/status`, {})).text(),
          );
          if (header.member_id === leader) return node;
        }
      }),
    put: (url, key, signal) => post(`${url}/v3/kv/put`, { key, value }, signal),
    holds: async (url, key) => (await (await post(`${url}/v3/kv/range`, { key })).text()).includes(value),
  };
}

/** `prepare` may fill the nodes' directories first. */
export async function startCasebook(
  setup: Setup,
  bucket: string,
  prepare?: (directory: string, userId: string, value: string) => Promise<void>,
) {
  const [secret, directory] = [randomBytes(32).toString("hex"), join(setup.scratch.directory, "kv")];
  const [{ id, token } = assert.fail()] = await newUsers((await scratchDatabase(setup)).db, secret, 1);
  const value = randomBytes((3 * VALUE_BYTES) / 4).toString("base64");
  await prepare?.(directory, id, value);
  const env = {
    ...SERVE_ENV,
    DATABASE_URL: await setup.scratch.url("postgres"),
    CASEBOOK_SECRET: secret,
    KV_DIRECTORY: directory,
  };
  const bundle = await bundled(setup);
  const nodes = await Promise.all(
    NODES.map((KV_NODE) => startProcess(setup, bundle, ["kv"], { ...env, KV_NODE })),
  );

  const cluster: Cluster = {
    nodes,
    args: [bucket, value, token],
    leader: () =>
      until("Casebook's leader", async () => {
        const { items } = await connect(nodes[0]?.url ?? "", token)(api.listNodes);
        const isWhole = items.every(({ state }) => state?.suspects.length === 0);
        return isWhole ? nodes[items.findIndex(({ state }) => state?.raft?.role === "leader")] : undefined;
      }),
    put: (url, key, signal) =>
      fetch(`${url}/api/kv/buckets/${bucket}/keys/${key}`, {
        method: "PUT",
        headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
        body: JSON.stringify({ value }),
        signal,
      }),
    holds: async (url, key) =>
      (await connect(url, token)(api.get, { params: { bucket, key } })).values[0] === value,
  };
  await cluster.leader();
  return { ...cluster, secret };
}
