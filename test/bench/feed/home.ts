// Home pages a second, against the same page from one SQL query, written in the best ways that we know.
import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { api } from "@casebook/feed/api";
import { connect } from "@casebook/platform/api";
import { atLeast, atMost, type Experiment, type Metrics } from "@casebook/platform/lab";
import { startProcess } from "../processes.ts";
import { CONNECTIONS, findWrk } from "../wrk.ts";
import { standardNetwork, startFeed } from "./casebook.ts";

const SCRIPT = new URL("home.lua", import.meta.url);
const PEERS = {
  "SQL, each author's newest first": ["pruned"],
  "the same, JSON by Postgres": ["pruned", "json"],
  "SQL, a page from each author": ["lateral"],
  "SQL, all posts backwards": ["backwards"],
};

export const home: Experiment = async (setup) => {
  const seconds = setup.quick ? 1 : 4;
  const wrk = await findWrk(setup);
  const network = await standardNetwork(setup);
  await network.db.$client.query("create index on feed.posts (id, author_id) where text is not null");
  const casebook = await startFeed(setup, network, new URL("peers.ts", import.meta.url));
  await casebook.check();
  const tokens = join(setup.scratch.directory, "tokens");
  await writeFile(tokens, casebook.tokens.join("\n"), { mode: 0o600 });

  async function contestant(url: string) {
    for (const token of casebook.tokens.slice(0, 10))
      assert.deepEqual(await connect(url, token)(api.home), await connect(casebook.url, token)(api.home));
    if (!setup.quick) await wrk(url, SCRIPT, [tokens], url === casebook.url ? 8 : 4);
    return async () => {
      const { perSecond, p99Ms } = await wrk(url, SCRIPT, [tokens], seconds);
      return { "pages/s": perSecond, "p99 ms": p99Ms };
    };
  }

  const peers: Record<string, () => Promise<Metrics>> = {};
  for (const [name, query] of Object.entries(PEERS).slice(0, setup.quick ? 1 : undefined)) {
    const { url } = await startProcess(setup, new URL("peers.mjs", casebook.bundle), query, casebook.env);
    peers[name] = await contestant(url);
  }

  return {
    method: `${network.method} The readers take turns at a first page of 50, by wrk with ${CONNECTIONS} connections for ${seconds} s a round, after a round to warm up. The queries are prepared, have covering indexes, and give the same JSON.`,
    arms: { Casebook: await contestant(casebook.url), ...peers },
    claims(median) {
      const best = Math.max(...Object.keys(peers).map((arm) => median(arm, "pages/s")));
      return [
        atLeast("timing", "Times the best query", median("Casebook", "pages/s") / best, 8),
        atMost("timing", "Peak resident memory in MB", casebook.peakMb(), 300),
      ];
    },
  };
};
