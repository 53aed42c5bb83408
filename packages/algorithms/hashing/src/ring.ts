// Consistent hashing. Each member stands at many points on a circle, and a key belongs to the first point at or
// after its hash. The points depend on nothing but names and weights, so every process draws the same ring, and a
// member that comes or goes moves only its own keys.
import { hash32 } from "./strings.ts";

export interface Member {
  name: string;
  /** Its share of the keys, against the usual 1. */
  weight?: number;
}

export class Ring<M extends Member> {
  /** In order round the circle, from 0 to 2³². */
  readonly positions: Uint32Array;
  readonly owners: readonly M[];
  /** The first point in each of many equal arcs, which leaves a lookup a step or two where a search takes ten. */
  readonly #firstInArc: Uint32Array;
  readonly #arcShift: number;

  constructor(members: readonly M[], virtualNodes = 160) {
    const points = members
      .flatMap((member) =>
        Array.from({ length: Math.ceil(virtualNodes * (member.weight ?? 1)) }, (_, number) => ({
          member,
          position: hash32(`${member.name}#${number}`),
        })),
      )
      .sort((a, b) => a.position - b.position || (a.member.name < b.member.name ? -1 : 1));
    this.positions = Uint32Array.from(points, (point) => point.position);
    this.owners = points.map((point) => point.member);

    this.#arcShift = Math.clz32(points.length | 1) - 1;
    let point = 0;
    this.#firstInArc = Uint32Array.from({ length: 2 ** (32 - this.#arcShift) }, (_, arc) => {
      point = this.#walk(point, arc * 2 ** this.#arcShift);
      return point;
    });
  }

  /** Undefined only if the ring is empty. */
  owner(key: string): M | undefined {
    return this.owners[this.#pointOf(key)];
  }

  /** Every member once: the owner, and then those who would take the key over, in turn. */
  *successors(key: string): Generator<M> {
    const seen = new Set<M>();
    for (let step = 0, first = this.#pointOf(key); step < this.owners.length; step++) {
      const member = this.owners[(first + step) % this.owners.length];
      if (!member || seen.has(member)) continue;
      seen.add(member);
      yield member;
    }
  }

  #pointOf(key: string): number {
    const position = hash32(key);
    const point = this.#walk(this.#firstInArc[position >>> this.#arcShift] ?? 0, position);
    return point === this.positions.length ? 0 : point;
  }

  #walk(from: number, position: number): number {
    let point = from;
    while (point < this.positions.length && (this.positions[point] ?? 0) < position) point++;
    return point;
  }
}
