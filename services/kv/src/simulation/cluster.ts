// Simulated nodes, each with a real LSM tree on a disk that loses what was not synced, and all that can go wrong for them.
import { CALM, type Host, ifUnanswered, Simulator, shuffled, sleep } from "@casebook/simulation";
import { type Engine, LsmTree, SimulatedDisk } from "@casebook/storage";

/** Small, so that flushes and merges are under way when the power goes. */
const ENGINE = { memtableBytes: 4000, blockBytes: 400 };
const CLIENT_PATIENCE_MS = 6000;

export type Build<Node> = (host: Host, engine: Engine, life: number) => Node;

export class Cluster<Node> {
  readonly world: Simulator;
  readonly names: string[];
  /** Those that are up. */
  readonly nodes = new Map<string, Node>();
  readonly faults = { crashes: 0, partitions: 0 };
  readonly #build: Build<Node>;
  readonly #engine: object;
  readonly #disks = new Map<string, SimulatedDisk>();
  readonly #files = new Map<string, Map<string, Buffer>>();
  /** These will crash in the middle of a write, a moment that chance alone would seldom hit. */
  readonly #doomed = new Set<string>();
  #lives = 0;
  syncMs = 2;

  constructor(seed: number, names: string[], build: Build<Node>, engine: object = ENGINE) {
    this.world = new Simulator(seed);
    this.names = names;
    this.#build = build;
    this.#engine = engine;
    this.heal();
  }

  start(name: string): void {
    if (this.#disks.has(name)) return;
    const host = this.world.boot(name);
    const disk = new SimulatedDisk(() => this.#waitForDisk(host), this.#files.get(name));
    this.#disks.set(name, disk);
    LsmTree.open(disk, this.#engine)
      .then((engine) => this.nodes.set(name, this.#build(host, engine, ++this.#lives)))
      .catch(host.report);
  }

  crash(name: string): void {
    const disk = this.#disks.get(name);
    if (!disk) return;
    this.#files.set(name, disk.afterPowerCut(this.world.random));
    this.#disks.delete(name);
    this.nodes.delete(name);
    this.world.crash(name);
    this.faults.crashes++;
  }

  /** Cuts these off from the rest. */
  isolate(some: string[]): void {
    this.world.connects = (from, to) => some.includes(from) === some.includes(to);
    this.faults.partitions++;
  }

  heal(): void {
    this.#doomed.clear();
    this.world.connects = () => true;
    this.world.weather = CALM;
    for (const name of this.names) this.start(name);
  }

  /** One thing goes wrong, or is put right. `favourite` is struck more often than the others. */
  misbehave(favourite?: string): void {
    const { world, names } = this;
    const victim = favourite && world.random() < 0.6 ? favourite : world.pick(names);
    const isolate = () =>
      this.isolate([victim, ...shuffled(names, world.random).slice(0, world.pick([0, 0, 1]))]);
    const storm = () => {
      const some = () => world.pick([0, 0.05, 0.2]);
      world.weather = {
        refusals: world.pick([0, 1]),
        loss: some(),
        repeats: some(),
        stragglers: some(),
        delayMs: world.pick([1, 20]),
        longDelayMs: 1500,
      };
      this.syncMs = world.pick([2, 30]);
    };
    world.pick([
      () => this.#blink(victim),
      () => this.#doomed.add(victim),
      () => this.#doomed.add(world.pick(names)),
      () => (world.random() < 0.3 ? names : [victim]).map((name) => this.#blink(name)),
      isolate,
      isolate,
      () => (world.connects = (from) => from !== victim),
      () => (world.connects = () => true),
      () => (world.connects = () => true),
      storm,
      storm,
      () => world.skewMs.set(victim, (world.random() - 0.5) * 7_200_000),
    ])();
  }

  /** As a client would see it: nothing, if the node is down, dies meanwhile, or cannot serve. */
  call<Result>(name: string, use: (node: Node) => Promise<Result>): Promise<Result | undefined> {
    const node = this.nodes.get(name);
    return new Promise((resolve, reject) => {
      const cancel = this.world.after(node ? CLIENT_PATIENCE_MS : 10, () => resolve(undefined));
      if (node) use(node).catch(ifUnanswered).then(resolve, reject).finally(cancel);
    });
  }

  /** Runs the clients until the time is up, while things go wrong about this often. */
  async storm(
    forMs: number,
    everyMs: number,
    clients: (() => Promise<unknown>)[],
    favourite?: () => string | undefined,
  ) {
    const { world } = this;
    const endMs = world.elapsedMs + forMs;
    const loop = async (restMs: number, act: () => unknown) => {
      while (world.elapsedMs < endMs) await sleep(world, 2 * restMs * world.random()).then(act);
    };
    const trouble = loop(everyMs, () => this.misbehave(favourite?.()));
    await world.run(Promise.all([trouble, ...clients.map((client) => loop(everyMs / 5, client))]));
    this.heal();
  }

  #blink(name: string): void {
    this.crash(name);
    this.world.after(this.world.random() ** 3 * 3000, () => this.start(name));
  }

  #waitForDisk(host: Host): Promise<void> {
    const ms = this.syncMs * host.random();
    if (this.#doomed.has(host.name) && host.random() < 0.4) {
      this.#doomed.delete(host.name);
      host.after(0.99 * ms, () => this.#blink(host.name));
    }
    return sleep(host, ms);
  }
}
