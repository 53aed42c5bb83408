// Whom a node knows. Distance is the XOR of two 160-bit IDs, and bucket i holds up to k nodes at a distance between 2^i
// and 2^(i+1). So a node knows its neighbourhood completely, and a few nodes in each half, quarter and eighth beyond.

export const ID_BITS = 160;

export interface Contact {
  /** Forty hexadecimal digits. */
  id: string;
  address: string;
}

export const numberOf = (id: string) => BigInt(`0x${id}`);
const idOf = (number: bigint) => number.toString(16).padStart(ID_BITS / 4, "0");

export function randomId(random: () => number): string {
  let number = 0n;
  for (let bits = 0; bits < ID_BITS; bits += 32)
    number = (number << 32n) | BigInt(Math.floor(random() * 2 ** 32));
  return idOf(number);
}

export function nearestTo<Item extends Contact>(id: string, contacts: Iterable<Item>): Item[] {
  const target = numberOf(id);
  return Array.from(contacts, (contact) => ({ contact, distance: numberOf(contact.id) ^ target }))
    .sort((a, b) => (a.distance < b.distance ? -1 : 1))
    .map(({ contact }) => contact);
}

export class RoutingTable {
  readonly #own: bigint;
  readonly #k: number;
  /** By ID, with the one heard from longest ago first. */
  readonly #buckets: (Map<string, Contact> | undefined)[] = [];

  constructor(id: string, k: number) {
    this.#own = numberOf(id);
    this.#k = k;
  }

  get contacts(): Contact[] {
    return this.#buckets.flatMap((bucket) => [...(bucket?.values() ?? [])]);
  }

  /**
   * Notes that a node was heard from. A full bucket does not take it, and returns its oldest member to be checked: a
   * node that has been up for long is likely to stay up, and a flood of new ones cannot push it out.
   */
  hear(contact: Contact): Contact | undefined {
    const number = this.bucketOf(contact.id);
    if (number < 0) return undefined;
    const bucket = this.#buckets[number] ?? new Map<string, Contact>();
    this.#buckets[number] = bucket;
    // Whoever claims a known ID from another address must wait for the first to fail.
    if ((bucket.get(contact.id) ?? contact).address !== contact.address) return bucket.get(contact.id);
    if (!bucket.delete(contact.id) && bucket.size >= this.#k) return bucket.values().next().value;
    bucket.set(contact.id, contact);
  }

  forget({ id, address }: Contact): void {
    const bucket = this.#buckets[this.bucketOf(id)];
    if (bucket?.get(id)?.address === address) bucket.delete(id);
  }

  /** The target's own bucket is nearest, then all the lower ones together, and then each higher one in turn. */
  nearest(id: string, count: number): Contact[] {
    const first = this.bucketOf(id);
    const found: Contact[] = [];
    const take = (i: number) => found.push(...(this.#buckets[i]?.values() ?? []));
    if (take(first) < count) for (let i = 0; i < first; i++) take(i);
    for (let i = first + 1; i < ID_BITS && found.length < count; i++) take(i);
    return nearestTo(id, found).slice(0, count);
  }

  /** -1 for this node's own ID. */
  bucketOf(id: string): number {
    const distance = numberOf(id) ^ this.#own;
    return distance === 0n ? -1 : distance.toString(2).length - 1;
  }

  /** A random ID in each bucket, from that of the nearest neighbour outwards. */
  probes(random: () => number): string[] {
    const nearest = this.#buckets.findIndex((bucket) => bucket?.size);
    return Array.from({ length: nearest < 0 ? 0 : ID_BITS - nearest }, (_, i) => {
      const bit = 1n << BigInt(nearest + i);
      return idOf(this.#own ^ (bit | (numberOf(randomId(random)) % bit)));
    });
  }
}
