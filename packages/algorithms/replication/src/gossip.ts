// Membership by gossip. Each round a node raises its own heartbeat, and swaps all that it knows with one other, so news
// reaches everyone in about log n rounds. A node whose heartbeat stops rising is taken for dead. That is counted in the
// listener's own rounds, so one that has been asleep suspects nobody.
import { channel, type Host, shuffled } from "@casebook/simulation";

export interface Rumour<News> {
  name: string;
  /** Rises at each start, when the heartbeat begins again. */
  life: number;
  beat: number;
  news: News;
}

interface Self<News> {
  life: number;
  news(): News;
  /** Nodes to try, besides those that have been heard of. */
  seeds(): string[];
  /** Called with each piece of news that is new. */
  hear?(rumour: Rumour<News>): void;
}

const isNewer = (a: Rumour<unknown>, b: Rumour<unknown>) => (a.life - b.life || a.beat - b.beat) > 0;

export class Gossip<News> {
  readonly #host: Host;
  readonly #self: Self<News>;
  readonly #known = new Map<string, { rumour: Rumour<News>; heardInRound: number }>();
  readonly #send: (to: string, message: { rumours: Rumour<News>[]; isReply: boolean }) => unknown;
  #own: Rumour<News>;
  #rounds = 0;
  #turns: string[] = [];

  constructor(host: Host, self: Self<News>) {
    this.#host = host;
    this.#self = self;
    this.#own = { name: host.name, life: self.life, beat: 0, news: self.news() };
    this.#send = channel(host, "gossip", (from, { rumours, isReply }) => {
      for (const rumour of rumours) this.#hear(rumour);
      if (!isReply) this.#tell(from, true);
    });
  }

  /** Everyone else that has been heard of, alive or not. */
  get others(): string[] {
    return [...this.#known.keys()];
  }

  of(name: string): Rumour<News> | undefined {
    return name === this.#host.name ? this.#own : this.#known.get(name)?.rumour;
  }

  isAlive(name: string): boolean {
    const known = this.#known.get(name);
    if (!known) return name === this.#host.name;
    // News takes longer to go round a larger cluster.
    return this.#rounds - known.heardInRound <= 2 + 2 * Math.log2(this.#known.size + 1);
  }

  /** Partners come in a shuffled order, not each by chance, so none is passed over for long. */
  round(): void {
    this.#rounds++;
    if (this.#turns.length === 0)
      this.#turns = shuffled([...new Set([...this.#self.seeds(), ...this.others])], this.#host.random);
    this.announce(this.#turns.splice(-1));
  }

  /** Tells these nodes now, without waiting for their turn. */
  announce(names = this.others): void {
    for (const name of names) if (name !== this.#host.name) this.#tell(name, false);
  }

  #tell(name: string, isReply: boolean): void {
    this.#own = { ...this.#own, beat: this.#own.beat + 1, news: this.#self.news() };
    const rumours = [this.#own];
    for (const { rumour } of this.#known.values()) rumours.push(rumour);
    this.#send(name, { rumours, isReply });
  }

  #hear(rumour: Rumour<News>): void {
    const before = this.of(rumour.name);
    if (before && !isNewer(rumour, before)) return;
    // This node's disk has forgotten an earlier life that others remember.
    if (before === this.#own) this.#own = { ...before, life: rumour.life + 1 };
    else {
      this.#known.set(rumour.name, { rumour, heardInRound: this.#rounds });
      this.#self.hear?.(rumour);
    }
  }
}
