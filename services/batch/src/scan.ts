// One pass over the input. The main thread only reads: it fills slots with blocks, and they are worked on either at
// once or by whichever thread is free. Tallies are added up in order, so the bad line that is reported is the first.
import { setImmediate } from "node:timers/promises";
import type { SharedRing } from "@casebook/external";
import { Fixable } from "@casebook/platform/flow";
import { addTally, Blocks, markLast } from "./blocks.ts";
import { type Format, noTally, type Tally } from "./lines.ts";
import type { Source } from "./source.ts";

/** How long the main thread blocks before it looks for signals, and for threads that have failed. */
const PATIENCE_MS = 20;

interface Listener {
  onRead(bytes: number): void;
  warn(message: string): void;
}

/** Where blocks go. */
interface Belt {
  /** Returns a slot to fill. */
  claim(): Promise<Uint8Array>;
  /** `done` is called once the block has been worked on, and after that of every block before it. */
  send(done: (slot: Uint8Array) => void): void;
}

export async function feed({ inputs, format }: Source, belt: Belt, listener: Listener): Promise<void> {
  let bytesBefore = 0;
  for (const input of inputs) {
    const stream = await input.open();
    const blocks = new Blocks(stream.read, format.skip);
    const tally = noTally();
    try {
      for (let more = true; more; listener.onRead(bytesBefore + blocks.bytesRead)) {
        more = await blocks.fill(await belt.claim());
        const isLast = !more;
        belt.send((slot) => {
          addTally(tally, slot);
          if (tally.problem) throw new Fixable(`Line ${tally.lines} of ${input.name} ${tally.problem}.`);
          if (isLast) checkShape(input.name, format, tally, listener);
        });
      }
    } finally {
      stream.close();
    }
    bytesBefore += blocks.bytesRead;
  }
}

/** Real logs have the odd line of another shape, but a file with none of the right shape has been misread. */
function checkShape(name: string, format: Format, tally: Tally, { warn }: Listener) {
  const { field, separator, mindsBlanks } = format;
  const { keyed, short, wide, padded } = tally;
  if (mindsBlanks && padded > 0)
    warn(
      `In ${name}, ${padded} of the lines end in blanks, which are part of their keys: --field 1 drops them.`,
    );
  const advice = "name what parts its fields with --separator";
  if (short > 0 && keyed === 0) throw new Fixable(`No line of ${name} has a field ${field}: ${advice}.`);
  if (short > keyed && separator !== undefined)
    throw new Fixable(`Most lines of ${name} have no field ${field}: ${advice}.`);
  if (short > 0) warn(`Left out ${short} of the lines of ${name}, which have no field ${field}.`);
  else if (keyed > 0 && wide === 0)
    warn(`Each line of ${name} is one field. If it should be more, ${advice}.`);
}

/** `rest` is awaited between blocks. */
export const inThisThread = (
  slot: Uint8Array,
  work: (slot: Uint8Array) => void,
  rest?: () => Promise<unknown>,
): Belt => ({
  async claim() {
    await (rest ?? setImmediate)();
    return slot;
  },
  send(done) {
    work(slot);
    done(slot);
  },
});

/** A slot that comes round again has been worked on, so claiming it settles the block that it held. */
export class ThroughRing implements Belt {
  readonly #ring: SharedRing;
  readonly #check: () => void;
  readonly #unsettled: ((slot: Uint8Array) => void)[] = [];
  #ticket = 0;

  /** `check` throws if the consumers will not go on. */
  constructor(ring: SharedRing, check: () => void) {
    this.#ring = ring;
    this.#check = check;
  }

  async claim(): Promise<Uint8Array> {
    this.#ticket = this.#ring.claim();
    do {
      await setImmediate();
      this.#check();
    } while (!this.#ring.awaitFree(this.#ticket, PATIENCE_MS));
    const slot = this.#ring.slot(this.#ticket);
    if (this.#unsettled.length === this.#ring.size) this.#unsettled.shift()?.(slot);
    return slot;
  }

  send(done: (slot: Uint8Array) => void): void {
    this.#unsettled.push(done);
    this.#ring.publish(this.#ticket);
  }

  /** One last round settles every block, and has a mark for each consumer, as there are more slots than consumers. */
  async close(): Promise<void> {
    for (let left = this.#ring.size; left > 0; left--) {
      markLast(await this.claim());
      this.send(() => {});
    }
  }
}
