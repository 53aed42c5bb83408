// Creates a second, each acknowledged only after Postgres has synced its commit to disk.
import { randomUUID } from "node:crypto";
import { atLeast, atMost, type Experiment, type Metrics, newUsers } from "@casebook/platform/lab";
import { compiled, startProcess } from "../processes.ts";
import { assertAllServed, CONNECTIONS, findWrk, settled } from "../wrk.ts";
import { startShortener } from "./casebook.ts";

const SCRIPT = new URL("creates.lua", import.meta.url);
const POOLS = [10, CONNECTIONS];

export const creates: Experiment = async (setup) => {
  const [links, seconds] = setup.quick ? [20_000, 1] : [1_000_000, 10];
  const wrk = await findWrk(setup);
  const casebook = await startShortener(setup, links);
  await casebook.pool.query("create table peer_links (code text primary key, url text not null)");
  await casebook.pool.query("insert into peer_links select code, url from shortener.links");
  // Several users, so that the gateway's limit for each is not what is measured.
  const tokens = (await newUsers(casebook.db, casebook.secret, 20)).map((user) => user.token);

  async function contestant(url: string, table: string) {
    const rows = () => casebook.count(`select count(*) from ${table}`);
    async function run() {
      const before = await rows();
      const { requests, perSecond, p99Ms } = await wrk(url, SCRIPT, [randomUUID(), ...tokens], seconds);
      await casebook.catchUp();
      await casebook.pool.query("checkpoint"); // So that no arm pays for the writes of the one before.
      assertAllServed("rows", (await settled(rows)) - before, requests);
      return { "creates/s": perSecond, "p99 ms": p99Ms };
    }
    await run();
    return run;
  }

  const peers: Record<string, () => Promise<Metrics>> = {};
  for (const size of POOLS) {
    const env = { DATABASE_URL: await setup.scratch.url("postgres"), POOL: String(size) };
    const { url } = await startProcess(
      setup,
      await compiled(new URL("peers.ts", import.meta.url)),
      ["express-insert"],
      env,
    );
    peers[`Express, pool of ${size}`] = await contestant(url, "peer_links");
  }

  return {
    method: `New URLs into a table of ${links.toLocaleString("en-US")}, on one Postgres with synchronous commits. wrk with ${CONNECTIONS} connections for ${seconds} s a round, after one round to warm up; rows are checked against requests. Casebook also checks a token, validates the URL and keeps three indexes; the peer runs one prepared INSERT on one index.`,
    arms: {
      Casebook: await contestant(casebook.url, "shortener.links"),
      "Casebook, through the gateway": await contestant(casebook.gateway.url, "shortener.links"),
      ...peers,
    },
    claims(median) {
      const best = Math.max(...Object.keys(peers).map((arm) => median(arm, "creates/s")));
      return [
        atLeast("timing", "Times the faster Express", median("Casebook", "creates/s") / best, 3),
        atMost("timing", "Peak resident memory in MB", casebook.peakMb(), 250),
      ];
    },
  };
};
