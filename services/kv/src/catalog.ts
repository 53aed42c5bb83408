// What the nodes must agree on: which buckets there are, and which change of the ring comes next. Gossip can spread a
// decision but cannot make one, so both are decided by a compare-and-set in the Raft group.
import { invalid, Problem } from "@casebook/platform/api";
import type { Bucket } from "./api.ts";
import type { Membership } from "./eventual/membership.ts";
import { firstLayout, type Layout, type RingNode } from "./eventual/placement.ts";
import type { Strong } from "./strong/strong.ts";

/** The first ring, and for good the Raft group. */
export const FOUNDERS: RingNode[] = [
  { name: "kv", zone: "a" },
  { name: "kv-2", zone: "b" },
  { name: "kv-3", zone: "c" },
];
export const FIRST_LAYOUT = firstLayout(FOUNDERS);

const BUILT_IN: Bucket[] = [
  { name: "eventual", consistency: "eventual", n: 3, w: 2, r: 2 },
  { name: "available", consistency: "eventual", n: 3, w: 1, r: 1 },
  { name: "strong", consistency: "strong", n: 3, w: 2, r: 2 },
];
const MAX_BUCKETS = 100;
/** No user's key looks like this: theirs all hold a slash. */
const KEY = "catalog";

interface Decisions {
  buckets: Bucket[];
  /** The first layout of the latest change. */
  change: Layout;
}

const parse = (json: string | null): Decisions =>
  json ? JSON.parse(json) : { buckets: [], change: FIRST_LAYOUT };

export class Catalog {
  readonly #strong: Strong;
  readonly #membership: Membership;
  /** A bucket never changes, and so is looked up once. */
  readonly known = new Map(BUILT_IN.map((bucket) => [bucket.name, bucket]));

  constructor(strong: Strong, membership: Membership) {
    this.#strong = strong;
    this.#membership = membership;
  }

  async bucket(name: string): Promise<Bucket> {
    if (!this.known.has(name)) this.#learn(parse(this.#strong.peek(KEY)));
    if (!this.known.has(name)) await this.buckets();
    const bucket = this.known.get(name);
    if (!bucket)
      throw invalid("bucket", `does not exist: choose from ${[...this.known.keys()].join(", ")}`, 404);
    return bucket;
  }

  async buckets(): Promise<Bucket[]> {
    this.#learn(parse((await this.#strong.read(KEY)).value));
    return [...this.known.values()];
  }

  async createBucket(bucket: Bucket): Promise<void> {
    await this.#decide(({ buckets, change }) => {
      const same = this.known.get(bucket.name);
      if (same && JSON.stringify(same) !== JSON.stringify(bucket)) throw invalid("name", "is taken", 409);
      if (buckets.length >= MAX_BUCKETS) throw new Problem(409, `There can be only ${MAX_BUCKETS} buckets.`);
      if (bucket.n > change.to.length)
        throw invalid("n", `must be at most ${change.to.length}, the size of the ring`, 409);
      return { buckets: same ? buckets : [...buckets, bucket], change };
    });
  }

  addNode(name: string, zone: string | undefined): Promise<void> {
    return this.#changeRing((nodes) => {
      if (this.#membership.placement.stage !== "stable")
        throw new Problem(409, "The ring is changing: wait until it is stable.");
      if (nodes.some((node) => node.name === name)) throw invalid("name", "is in the ring already", 409);
      if (!this.#membership.isAlive(name))
        throw invalid("name", 'is not a running node: start more with "casebook up --scale kv=N"', 404);
      const sizeOf = (zone: string) => nodes.filter((node) => node.zone === zone).length;
      const [smallest = name] = nodes.map((node) => node.zone).sort((a, b) => sizeOf(a) - sizeOf(b));
      return [...nodes, { name, zone: zone ?? smallest }];
    });
  }

  /** It may interrupt another change, which is the way out if that is waiting for a node that has died. */
  removeNode(name: string): Promise<void> {
    return this.#changeRing((nodes) => {
      if (!nodes.some((node) => node.name === name)) throw invalid("name", "is not in the ring", 404);
      const copies = Math.max(...[...this.known.values()].map(({ n }) => n));
      if (nodes.length <= copies)
        throw new Problem(409, `A bucket keeps ${copies} copies, so add another node first.`);
      return nodes.filter((node) => node.name !== name);
    });
  }

  #changeRing(edit: (nodes: RingNode[]) => RingNode[]): Promise<void> {
    return this.#decide(({ buckets }) => {
      const { placement } = this.#membership;
      return { buckets, change: placement.changedTo(edit(placement.layout.to)) };
    });
  }

  async #decide(edit: (before: Decisions) => Decisions): Promise<void> {
    for (let result: object = {}; !("version" in result); ) {
      const { value, version } = await this.#strong.read(KEY);
      await this.#act(parse(value));
      const after = edit(parse(value));
      result = await this.#strong.write({ key: KEY, value: JSON.stringify(after), ifVersion: version });
      if ("version" in result) await this.#act(after);
    }
  }

  /** Also takes up a change whose node died between deciding it and telling anyone. */
  #act(decisions: Decisions): Promise<void> {
    this.#learn(decisions);
    return this.#membership.adopt(decisions.change);
  }

  #learn({ buckets }: Decisions): void {
    for (const bucket of buckets) this.known.set(bucket.name, bucket);
  }
}
