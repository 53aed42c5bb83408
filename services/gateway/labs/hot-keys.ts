// One key goes viral. A ring spreads keys, not requests, so its node takes them all.
import { Ring } from "@casebook/hashing";
import { atLeast, atMost, type Experiment, seededRandom } from "@casebook/platform/lab";
import { HotKeys } from "../src/hot-keys.ts";

const NODES = 12;
const GATEWAYS = 4;
const SUFFIXES = 64;
const PER_SECOND = 20_000;
const VIRAL_SHARE = 0.4;

/** Given a read of a key that is known to be hot, returns the key to ask the ring for, if any. */
type Remedy = (key: string, random: () => number, second: number) => string | undefined;

export const hotKeys: Experiment = async ({ quick }) => {
  const seconds = quick ? 3 : 30;
  const ring = new Ring(Array.from({ length: NODES }, (_, n) => ({ name: `10.0.0.${n + 1}:6379` })));

  const arm = (newRemedy: () => Remedy, copies: number) => async () => {
    const random = seededRandom(1);
    const gateways = Array.from({ length: GATEWAYS }, () => ({
      sketch: new HotKeys(),
      hot: new Set<string>(),
      remedy: newRemedy(),
    }));
    const load = new Map<string | undefined, number>();
    const reads = seconds * PER_SECOND;
    for (let read = 0; read < reads; read++) {
      const gateway = gateways[read % GATEWAYS];
      const key = random() < VIRAL_SHARE ? "post:viral" : `post:${Math.floor(random() * 1e6)}`;
      gateway?.sketch.add(key);
      // No gateway is told which key is hot. Ten times a second, each takes those with over 1% of its reads.
      if (gateway && read % (PER_SECOND / 10) < GATEWAYS && read > GATEWAYS) {
        const heavy = gateway.sketch.report().items.filter(({ count }) => count > (0.01 * read) / GATEWAYS);
        gateway.hot = new Set(heavy.map(({ key }) => key));
      }
      const asked = gateway?.hot.has(key) ? gateway.remedy(key, random, Math.floor(read / PER_SECOND)) : key;
      const node = asked && ring.owner(asked)?.name;
      if (node) load.set(node, (load.get(node) ?? 0) + 1);
    }
    return {
      "busiest node, × an even share": (Math.max(...load.values()) * NODES) / reads,
      "copies to keep fresh": copies,
    };
  };

  function cacheForASecond(): Remedy {
    const fetchedIn = new Map<string, number>();
    return (key, _random, second) => {
      if (fetchedIn.get(key) === second) return undefined;
      fetchedIn.set(key, second);
      return key;
    };
  }

  const busiest = "busiest node, × an even share";
  return {
    method: `${GATEWAYS} gateways send ${PER_SECOND.toLocaleString("en-US")} reads a second to ${NODES} nodes, for ${seconds} simulated seconds. ${100 * VIRAL_SHARE}% are of one key, which each gateway must find with its own sketch. The rest are spread over a million.`,
    arms: {
      "plain ring": arm(() => (key) => key, 1),
      "split by suffix": arm(() => (key, random) => `${key}#${Math.floor(random() * SUFFIXES)}`, SUFFIXES),
      "local cache": arm(cacheForASecond, 1 + GATEWAYS),
    },
    claims: (median) => [
      atLeast("count", "The busiest node on a plain ring", median("plain ring", busiest), 5),
      atMost("count", "With the key split", median("split by suffix", busiest), 1.6),
      atMost("count", "With a local cache", median("local cache", busiest), 0.85),
    ],
  };
};
