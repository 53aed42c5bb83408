// How long a post takes to reach followers, while the mix of `casebook load feed` arrives at a fixed rate. Each
// post must be timed until it shows, which k6 cannot see, so the traffic is sent from here.
import { setTimeout as sleep } from "node:timers/promises";
import { api } from "@casebook/feed/api";
import { feedLoad } from "@casebook/feed/load";
import { idOf } from "@casebook/feed/population";
import { connect } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import { atMost, type Experiment, quantile, seededRandom } from "@casebook/platform/lab";
import { standardNetwork, startFeed } from "./casebook.ts";

const RATE = feedLoad.rate;

export const visibility: Experiment = async (setup) => {
  const seconds = setup.quick ? 0.2 : 8;
  const network = await standardNetwork(setup);
  const casebook = await startFeed(setup, network);
  const random = seededRandom(4);
  const below = (bound: number) => Math.floor(bound * random());

  /** Someone whom a random reader follows: the popular come up more often. */
  function pair() {
    const reader = below(network.readers.length);
    const followed = network.followed[network.readers[reader] ?? 0] ?? [];
    return { token: casebook.tokens[reader], author: followed[below(followed.length)] ?? 0 };
  }

  async function read(path: string, token?: string) {
    const response = await fetch(`${casebook.url}/api/feed${path}`, {
      headers: { authorization: `Bearer ${token}` },
    });
    await response.arrayBuffer();
    if (!response.ok) throw new Error(`${path} answered ${response.status}`);
  }

  async function timePost({ token, author }: ReturnType<typeof pair>) {
    const call = connect(casebook.url, await network.tokenOf(author));
    const began = performance.now();
    const { id } = await call(api.createPost, { body: { text: "x".repeat(128) } });
    const msUntil = (what: string, check: () => Promise<boolean>) =>
      until(what, check).then(() => performance.now() - began);
    const query = { cursor: String(BigInt(id) + 1n), limit: 1 };
    return Promise.all([
      msUntil("a follower to see the post", async () =>
        (await connect(casebook.url, token)(api.home, { query })).items.some((post) => post.id === id),
      ),
      msUntil("its fan-out to end", async () => {
        const { rowCount } = await network.db.$client.query("select from feed.pending where post_id = $1", [
          id,
        ]);
        return rowCount === 0;
      }),
    ]);
  }

  async function run() {
    const [reads, posts]: [Promise<void>[], Promise<[number, number]>[]] = [[], []];
    const began = performance.now();
    for (let n = 0; n < RATE * seconds; n++) {
      const earlyMs = began + (1000 * n) / RATE - performance.now();
      if (earlyMs > 0) await sleep(earlyMs);
      const { token, author } = pair();
      if (n % 10 === 0) posts.push(timePost({ token, author }));
      else reads.push(read(n % 10 <= 3 ? `/users/${idOf(author)}/posts` : "/home", token));
    }
    const [times] = await Promise.all([Promise.all(posts), Promise.all(reads)]);
    await casebook.check();
    const [visible, delivered] = [times.map(([ms]) => ms), times.map(([, ms]) => ms)];
    return {
      "visible, median ms": quantile(visible, 0.5),
      "visible, p99 ms": quantile(visible, 0.99),
      "delivered, median ms": quantile(delivered, 0.5),
      "delivered, p99 ms": quantile(delivered, 0.99),
    };
  }

  if (!setup.quick) await run();
  return {
    method: `${network.method} ${RATE} requests a second for ${seconds} s a round, after one to warm up: 60% home reads, 30% user timelines and 10% posts. From when a post is sent, it is visible once a follower's home shows it, and delivered once it is in every timeline.`,
    arms: { Casebook: run },
    claims: (median) => [
      atMost("timing", "Ms until 99% are visible", median("Casebook", "visible, p99 ms"), 1000),
      atMost("timing", "Ms until 99% are delivered", median("Casebook", "delivered, p99 ms"), 1000),
      atMost("timing", "Peak resident memory in MB", casebook.peakMb(), 300),
    ],
  };
};
