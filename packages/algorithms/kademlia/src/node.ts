// A node of Kademlia (Maymounkov and Mazières, 2002). A value lives on the k nodes nearest to its key. Nothing tracks
// who holds what: holders store it again every hour, on whoever is nearest by then, until its time is up.
import { forever, type Host, ifUnanswered, procedure } from "@casebook/simulation";
import { type Answer, type Found, lookUp } from "./lookup.ts";
import { type Contact, RoutingTable } from "./table.ts";

const HOUR_MS = 3_600_000;
const DEFAULTS = { k: 20, timeoutMs: 500, republishMs: HOUR_MS, lifeMs: 24 * HOUR_MS, maxValues: 10_000 };
export type Options = typeof DEFAULTS;

type Ask =
  | { type: "ping" }
  | { type: "find-node" | "find-value"; key: string }
  /** A time to live, and not a date, since no two clocks agree. */
  | { type: "store"; key: string; value: string; lifeMs: number };
/** Every request and reply names its sender, so that all traffic keeps the tables fresh. */
export type Request = Ask & { sender: string };
export type Reply = Answer & { sender: string; isStored?: boolean };

export class KademliaNode {
  readonly id: string;
  readonly table: RoutingTable;
  readonly #host: Host;
  readonly #options: Options;
  readonly #call: (address: string, request: Request) => Promise<Reply>;
  readonly #held = new Map<string, { value: string; storedAtMs: number; expiresAtMs: number }>();
  /** What this node itself has put, and keeps alive for as long as it runs. */
  readonly #published = new Map<string, { value: string; atMs: number }>();
  readonly #checking = new Set<string>();

  constructor(host: Host, id: string, options: Partial<Options> = {}) {
    this.id = id;
    this.#host = host;
    this.#options = { ...DEFAULTS, ...options };
    this.table = new RoutingTable(id, this.#options.k);
    this.#call = procedure(host, "dht", this.#options.timeoutMs, (request: Request, address) => {
      this.#hear({ id: request.sender, address });
      return { sender: id, contacts: [], ...this.#answer(request) };
    });
    // At a pace of its own, or all the holders of a value would republish it together.
    void forever(host, this.#options.republishMs * (1 + host.random() / 10), () => this.#maintain());
  }

  /** Looking itself up makes a node known to its neighbours, and the other lookups fill its far buckets. */
  async join(address: string): Promise<void> {
    const { sender } = await this.#call(address, { type: "ping", sender: this.id });
    this.#hear({ id: sender, address });
    await this.findNode(this.id);
    await this.#refresh();
  }

  findNode(key: string): Promise<Found> {
    return this.#lookUp("find-node", key);
  }

  get(key: string): Promise<Found> {
    return this.#lookUp("find-value", key);
  }

  /** Returns how many nodes took it. */
  put(key: string, value: string): Promise<number> {
    this.#published.set(key, { value, atMs: this.#host.nowMs() });
    return this.#store(key, value, this.#options.lifeMs);
  }

  holding(key: string): string | undefined {
    const held = this.#held.get(key);
    return held && held.expiresAtMs > this.#host.nowMs() ? held.value : undefined;
  }

  #answer(request: Request): Partial<Reply> {
    if (request.type === "ping") return {};
    if (request.type === "store") return { isStored: this.#keep(request.key, request.value, request.lifeMs) };
    const value = request.type === "find-value" ? this.holding(request.key) : undefined;
    return value === undefined ? { contacts: this.table.nearest(request.key, this.#options.k) } : { value };
  }

  /** Of two values for one key, that with longer to live was put later. */
  #keep(key: string, value: string, lifeMs: number): boolean {
    const [held, storedAtMs] = [this.#held.get(key), this.#host.nowMs()];
    if (!held && this.#held.size >= this.#options.maxValues) return false;
    const expiresAtMs = storedAtMs + Math.min(lifeMs, this.#options.lifeMs);
    if (held && held.value !== value && held.expiresAtMs > expiresAtMs) return false;
    // A holder that missed a renewal must not shorten the life that the others were given.
    this.#held.set(key, { value, storedAtMs, expiresAtMs: Math.max(expiresAtMs, held?.expiresAtMs ?? 0) });
    return true;
  }

  /** It starts from itself, which may well be among the nearest, and from more than k others in case they are dead. */
  #lookUp(type: "find-node" | "find-value", key: string): Promise<Found> {
    const start = [{ id: this.id, address: this.#host.name }, ...this.table.nearest(key, DEFAULTS.k)];
    return lookUp(key, this.#options.k, start, (contact) => this.#ask(contact, { type, key }));
  }

  async #store(key: string, value: string, lifeMs: number): Promise<number> {
    const { nearest } = await this.findNode(key);
    const replies = await Promise.all(
      nearest.map((contact) => this.#ask(contact, { type: "store", key, value, lifeMs })),
    );
    return replies.filter((reply) => reply?.isStored).length;
  }

  async #ask(contact: Contact, request: Ask): Promise<Reply | undefined> {
    const reply = await this.#call(contact.address, { ...request, sender: this.id }).catch(ifUnanswered);
    if (reply?.sender === contact.id) {
      this.#hear(contact);
      return reply;
    }
    // A node that has lost its own link finds everyone silent, and must keep someone to come back through.
    if (this.table.contacts.length > this.#options.k) this.table.forget(contact);
  }

  #hear(contact: Contact): void {
    const oldest = this.table.hear(contact);
    if (!oldest || this.#checking.has(oldest.id)) return;
    this.#checking.add(oldest.id);
    void this.#call(oldest.address, { type: "ping", sender: this.id })
      .catch(ifUnanswered)
      .then((reply) => {
        this.#checking.delete(oldest.id);
        if (reply?.sender !== oldest.id) this.table.forget(oldest);
        this.table.hear(reply?.sender === oldest.id ? oldest : contact);
      });
  }

  async #refresh(): Promise<void> {
    await Promise.all(this.table.probes(this.#host.random).map((key) => this.findNode(key)));
  }

  async #maintain(): Promise<void> {
    const { republishMs, lifeMs } = this.#options;
    await this.#refresh();
    for (const [key, { value, atMs }] of [...this.#published]) {
      if (this.#host.nowMs() - atMs < lifeMs / 2) continue;
      const isReplaced = ((await this.get(key)).value ?? value) !== value;
      isReplaced ? this.#published.delete(key) : await this.put(key, value);
    }
    for (const [key, { value, storedAtMs, expiresAtMs }] of [...this.#held]) {
      const nowMs = this.#host.nowMs();
      if (expiresAtMs <= nowMs) this.#held.delete(key);
      // If it came in lately, another holder has just done this.
      else if (nowMs - storedAtMs >= republishMs) await this.#store(key, value, expiresAtMs - nowMs);
    }
  }
}
