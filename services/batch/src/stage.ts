// The two kinds of work that a thread can be given. Both are plain functions of a desk and some JSON, and return JSON,
// so they run the same in the main thread, in a worker thread, and on another machine.
import { cut, type Disk, type Workspace } from "@casebook/external";
import type { Visit } from "./lines.ts";

export interface Desk extends Workspace {
  /** Memory that every thread sees. */
  shared: Uint8Array;
  /** Of the job's hashes. It is random, so that no file can be made whose keys collide. */
  seed: number;
  /** The number of the block in hand, for a mapper that needs the order of lines. */
  block: number;
}

/** Sees a share of the input's keys. */
export type Mapper<Params, Result> = (
  desk: Desk,
  params: Params,
) => {
  visit: Visit;
  /** For slow work. The ring cannot go round while a thread holds a block, so the others would soon stand idle. */
  betweenBlocks?(): void;
  finish(): Result;
};

/** Deals with one partition. */
export type Reducer<Params, Result> = (desk: Desk, params: Params) => Result;

export interface Seating {
  /** All of the job's memory, whose first `sharedBytes` are common, and the rest in equal parts. */
  memory: Uint8Array;
  sharedBytes: number;
  seat: number;
  seats: number;
  seed: number;
}

export function deskAt({ memory, sharedBytes, seat, seats, seed }: Seating, disk: Disk): Desk {
  const [shared, rest] = cut(memory, sharedBytes);
  const share = cut(rest, rest.length / seats)[0].length;
  return { disk, shared, seed, block: 0, memory: rest.subarray(seat * share, (seat + 1) * share) };
}
