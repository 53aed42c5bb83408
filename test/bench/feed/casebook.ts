// The feed as `npm start` runs it: default settings, the event log, and its fan-out workers. Its tables are filled
// by SQL before it starts.
import assert from "node:assert/strict";
import { api } from "@casebook/feed/api";
import { idOf, type Population, plainHome, populate, powerLaw } from "@casebook/feed/population";
import { SERVE_ENV } from "@casebook/infra/bundle";
import { connect } from "@casebook/platform/api";
import { operatorToken } from "@casebook/platform/identity";
import { concurrently, type Setup, seededRandom } from "@casebook/platform/lab";
import { catchUpRoute } from "@casebook/platform/service";
import { bundled, startProcess, watchMemory } from "../processes.ts";

export const figure = (value: number) => value.toLocaleString("en-US");

/** The readers are the last users, and so the least followed. */
export async function standardNetwork(setup: Setup) {
  const [users, posts, readerCount] = setup.quick ? [2000, 20_000, 20] : [100_000, 1_000_000, 1000];
  const draw = powerLaw(users);
  const population = await populate(setup, {
    users,
    followedBy: (user) => draw(user, user >= users - readerCount ? 500 : 10),
  });
  const random = seededRandom(3);
  await population.addPosts(Array.from({ length: posts }, () => Math.floor(users * random())));
  return {
    ...population,
    users,
    readers: Array.from({ length: readerCount }, (_, i) => users - 1 - i),
    method: `${figure(posts)} posts by ${figure(users)} users who all post alike. ${figure(readerCount)} readers follow 500 each and the others 10, by Zipf 1.`,
  };
}

/** Each reader reads once, and so has a timeline. */
export async function startFeed(setup: Setup, network: Population & { readers: number[] }, ...peers: URL[]) {
  const { db, readers, tokenOf } = network;
  await db.$client.query("checkpoint");
  const env = { ...SERVE_ENV, ...(await network.settings()) };
  const bundle = await bundled(setup, ...peers);
  const { url, child } = await startProcess(setup, bundle, ["feed"], env);
  const peakMb = watchMemory(setup, child);
  const catchUp = async () => connect(url, await operatorToken(env.CASEBOOK_SECRET))(catchUpRoute);
  const tokens = await Promise.all(readers.map(tokenOf));
  await concurrently(tokens.length, 4, (i) => connect(url, tokens[i])(api.home));
  await catchUp();

  /** Holds some readers' first pages to the plain query. */
  async function check() {
    for (const [i, reader] of readers.slice(0, 10).entries()) {
      const { items } = await connect(url, tokens[i])(api.home);
      assert.deepEqual(
        items.map((post) => post.id),
        await plainHome(db, idOf(reader), 50),
      );
    }
  }
  return { url, env, bundle, tokens, peakMb, catchUp, check };
}
