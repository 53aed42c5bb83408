// What every tool is written in terms of: scan the input with a mapper, deal with each partition, print sorted runs.
// The job decides which thread does it, and passes over whatever a killed run of the same job had finished.
import { setImmediate } from "node:timers/promises";

import {
  type Cursor,
  type Disk,
  fewEnough,
  MemoryDisk,
  Merge,
  type Run,
  removeRuns,
  SharedRing,
  type SortedRun,
  type Workspace,
} from "@casebook/external";
import { DirectoryDisk } from "@casebook/platform/disk";
import type { Defer } from "@casebook/platform/flow";
import { slotBytesFor, workOn } from "./blocks.ts";
import { limitGarbage } from "./garbage.ts";
import type { Journal } from "./journal.ts";
import type { Visit } from "./lines.ts";
import type { Output } from "./output.ts";
import { type Plan, SLOTS_PER_THREAD } from "./plan.ts";
import { mebibytes, type Report } from "./report.ts";
import { feed, inThisThread, ThroughRing } from "./scan.ts";
import { bytesIn, GiveUp, type Source } from "./source.ts";
import { deskAt, type Mapper, type Reducer, type Seating } from "./stage.ts";
import { MAPPERS, REDUCERS } from "./stages.ts";
import { Thread } from "./thread.ts";

/** A thread has its next order at hand, so it never waits for the main one. */
const ORDERS_AHEAD = 3;

export class Job implements Workspace {
  readonly plan: Plan;
  readonly report: Report;
  readonly seed: number;
  readonly disk: Disk;
  /** All of it. The main thread may use it whenever no stage is running. */
  readonly memory: Uint8Array;
  /** Undoes a step when the job ends, even by a signal. */
  readonly defer: Defer;
  readonly #journal: Journal | undefined;
  readonly #tidy: () => void;
  readonly #threads: Thread[] = [];
  #slot: Uint8Array | undefined;
  #ring: SharedRing | undefined;

  /** Without a journal, it keeps its files in memory. */
  constructor(plan: Plan, report: Report, defer: Defer, journal?: Journal) {
    this.defer = defer;
    this.plan = plan;
    this.report = report;
    this.#journal = journal;
    this.seed = journal?.seed ?? Math.floor(Math.random() * 2 ** 31);
    this.disk = journal ? new DirectoryDisk(journal.directory) : new MemoryDisk();
    this.memory = new Uint8Array(new SharedArrayBuffer(plan.memoryBytes));
    this.#tidy = limitGarbage(plan.slackBytes);
    while (journal && plan.threads > 1 && this.#threads.length < plan.threads)
      this.#threads.push(new Thread(journal.directory));
    defer(() => Promise.all(this.#threads.map((thread) => thread.stop())));
  }

  get bytesSpilled(): number {
    const own = this.disk instanceof DirectoryDisk ? this.disk.bytesWritten : 0;
    return this.#threads.reduce((sum, thread) => sum + thread.bytesWritten, own);
  }

  /** The result must be JSON, and must not depend on what is in memory. */
  step<T>(name: string, work: () => Promise<T>): Promise<T> {
    return this.#journal ? this.#journal.step(name, work) : work();
  }

  /** Visits every key in this thread. `rest` is awaited between blocks. Returns false if the visitor gave up. */
  read(source: Source, visit: Visit, rest?: () => Promise<unknown>): Promise<boolean> {
    return this.#readHere(source, (slot) => workOn(slot, source.format, visit), rest).then(
      () => true,
      (error) => (error instanceof GiveUp ? false : Promise.reject(error)),
    );
  }

  /** Returns a result from each thread. */
  async scan<Params, Result>(
    source: Source,
    mapper: Mapper<Params, Result>,
    params: Params,
    sharedBytes = 0,
  ): Promise<Result[]> {
    const { format } = source;
    if (this.#threads.length === 0) {
      const desk = deskAt(this.#seating(0, sharedBytes), this.disk);
      const { visit, betweenBlocks, finish } = mapper(desk, params);
      await this.#readHere(source, (slot) => {
        workOn(slot, format, visit);
        betweenBlocks?.();
        desk.block++;
      });
      return [finish()];
    }

    const slots = 2 ** Math.floor(Math.log2(SLOTS_PER_THREAD * this.#threads.length));
    const ring = SharedRing.create(slots, slotBytesFor(this.plan.maxLineBytes), this.#ring?.buffer);
    this.#ring = ring;
    const order = { stage: placeOf(mapper, MAPPERS), params, scan: { ring: ring.buffer, format } };
    const answers = Promise.all(
      this.#threads.map((thread, seat) =>
        thread.ask<Result>({ ...order, seating: this.#seating(seat, sharedBytes) }),
      ),
    );
    answers.catch(() => {});
    const belt = new ThroughRing(ring, () => this.#threads.forEach((thread) => void thread.check()));
    await feed(source, belt, this.#listenerFor(source));
    await belt.close();
    return answers;
  }

  /** Deals with each partition as a step of its own, and then removes its files. */
  reduce<Params extends { runs: Run[]; probes?: Run[] }, Result>(
    reducer: Reducer<Params, Result>,
    partitions: Params[],
  ): Promise<Result[]> {
    let finished = 0;
    return this.each(reducer, partitions, 0, async (work, { runs, probes = [] }, index) => {
      const result = await this.step(`partition ${index}`, work);
      removeRuns(this.disk, [...runs, ...probes]);
      this.report.progress(() => `Finished ${finished} of ${partitions.length} partitions`);
      finished++;
      return result;
    });
  }

  /** Runs a reducer on each item, in whichever thread is free. */
  async each<Params, Result>(
    reducer: Reducer<Params, Result>,
    items: Params[],
    sharedBytes: number,
    around = (work: () => Promise<Result>, _item: Params, _index: number) => work(),
  ): Promise<Result[]> {
    const results: Result[] = [];
    const queue = items.entries();
    const stage = placeOf(reducer, REDUCERS);
    const lanes = Math.max(1, ORDERS_AHEAD * this.#threads.length);
    const lane = async (_: unknown, number: number) => {
      const seating = this.#seating(number % this.plan.threads, sharedBytes);
      const thread = this.#threads[seating.seat];
      for (const [index, params] of queue) {
        this.#tidy();
        const here = () => setImmediate().then(() => reducer(deskAt(seating, this.disk), params));
        results[index] = await around(
          thread ? () => thread.ask({ stage, params, seating }) : here,
          params,
          index,
        );
      }
    };
    await Promise.all(Array.from({ length: lanes }, lane));
    return results;
  }

  /** Merges sorted runs into the output, until `print` returns false. Returns how many passes that took. */
  async print(
    runs: SortedRun[],
    output: Output,
    print: (record: Cursor) => unknown,
    { unique = false, memory = this.memory } = {},
  ): Promise<number> {
    // The runs that were given stay, in case the job is resumed.
    const last = fewEnough({ disk: this.disk, memory }, runs, { unique });
    const merge = new Merge({ disk: this.disk, memory }, last, unique);
    // The loop is apart from the waiting, since V8 compiles a plain function far better.
    const fill = () => {
      while (!output.isFull) if (!merge.next() || print(merge) === false) return false;
      return true;
    };
    for (; fill(); this.#tidy()) await output.flush();
    return last.reduce((most, run) => Math.max(most, run.level), 0);
  }

  #readHere(
    source: Source,
    work: (slot: Uint8Array) => unknown,
    rest?: () => Promise<unknown>,
  ): Promise<void> {
    this.#slot ??= new Uint8Array(slotBytesFor(this.plan.maxLineBytes));
    return feed(source, inThisThread(this.#slot, work, rest), this.#listenerFor(source));
  }

  #seating(seat: number, sharedBytes: number): Seating {
    return { memory: this.memory, sharedBytes, seat, seats: this.plan.threads, seed: this.seed };
  }

  #listenerFor(source: Source) {
    const total = bytesIn(source);
    const outOf = () => (Number.isFinite(total) ? ` of ${mebibytes(total)}` : "");
    return {
      warn: this.report.warn,
      onRead: (bytes: number) => {
        this.#tidy();
        this.report.progress(() => `Read ${mebibytes(bytes)}${outOf()}`);
      },
    };
  }
}

function placeOf(stage: unknown, stages: unknown[]): number {
  if (!stages.includes(stage)) throw new Error("This stage is not listed in stages.ts");
  return stages.indexOf(stage);
}
