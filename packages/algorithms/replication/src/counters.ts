// Counters that merge themselves. A grow-only counter is a version vector: each writer raises only its own count, so
// the larger of two counts is the later. A PN counter is two of them, one for each direction.
import { advance, join, type Vector } from "./vector.ts";

export const totalOf = (counter: Vector) => counter.reduce((sum, [, count]) => sum + count, 0);

export interface Counter {
  up: Vector;
  down: Vector;
}

export const mergeCounters = (a: Counter, b: Counter): Counter => ({
  up: join(a.up, b.up),
  down: join(a.down, b.down),
});

export const addTo = ({ up, down }: Counter, writer: string, by: number): Counter => ({
  up: advance(up, writer, by),
  down: advance(down, writer, -by),
});

export const balanceOf = ({ up, down }: Counter) => totalOf(up) - totalOf(down);
