// The first pass of every tool that counts or joins: keys go into partitions by their hash. Text is combined on the
// way. Addresses have partitions of their own, four bytes each and uncombined, which is cheaper than looking them up.
import { Combiner, cut, gather, KeyTable, type Partition, Partitions, type Run } from "@casebook/external";
import { parseAddress, parsed } from "./addresses.ts";
import type { Job } from "./job.ts";
import type { Visit } from "./lines.ts";
import type { Source } from "./source.ts";
import type { Desk } from "./stage.ts";
import { wordsTo } from "./words.ts";

const ADDRESS_PARTITIONS = 256;
const ADDRESS_BUFFERS_BYTES = ADDRESS_PARTITIONS * 32 * 1024;
const TEXT_BUFFER_BYTES = 32 * 1024;
/** A larger table would catch more repeats, but every look into it would wait for main memory. */
const COMBINER_BYTES = 4 * 2 ** 20;

export interface Shuffling {
  partitions: number;
  /** What goes into them: each key, or each word of it. */
  of: "keys" | "words";
  /** Whether addresses are kept apart, and are then spread by a hash or by their first number. */
  addresses?: "hash" | "range";
  combinerBytes?: number;
}

export interface Shuffled {
  text: Run[][];
  addresses: Run[][];
  /** In the partitions of text. */
  entries: number;
}

export function partitionKeys({ disk, memory, seed }: Desk, shuffling: Shuffling) {
  const { partitions, of, addresses: spread, combinerBytes = COMBINER_BYTES } = shuffling;
  const [forAddresses, rest] = cut(memory, spread ? Math.min(memory.length / 3, ADDRESS_BUFFERS_BYTES) : 0);
  const [forText, forTable] = cut(rest, Math.min(rest.length / 2, partitions * TEXT_BUFFER_BYTES));
  const table = new KeyTable(cut(forTable, combinerBytes)[0]);
  const text = new Combiner(table, new Partitions({ disk, memory: forText }, partitions), seed);
  const addresses = new Partitions({ disk, memory: forAddresses }, spread ? ADDRESS_PARTITIONS : 0);
  const multiplier = spread === "hash" ? 0x9e3779b1 : 1;

  const asText: Visit = (view, start, end) => text.add(view, start, end);
  const asAddress: Visit = (view, start, end) => {
    if (parseAddress(view, start, end))
      addresses.addWord(Math.imul(parsed[0] ?? 0, multiplier), parsed[0] ?? 0);
    else text.add(view, start, end);
  };
  return {
    visit: of === "words" ? wordsTo(asText) : spread ? asAddress : asText,
    finish: (): Shuffled => ({ text: text.finish(), addresses: addresses.finish(), entries: text.written }),
  };
}

export async function shuffle(
  job: Job,
  name: string,
  source: Source,
  wanted: Partial<Shuffling>,
): Promise<Shuffled> {
  const { partitions, isInMemory } = job.plan;
  const shuffling: Shuffling = {
    partitions,
    of: "keys",
    ...wanted,
    ...(isInMemory && { addresses: undefined }),
  };
  const shuffled = await job.step(name, async () => {
    const outputs = await job.scan(source, partitionKeys, shuffling);
    return {
      text: gather(outputs.map(({ text }) => text)),
      addresses: gather(outputs.map(({ addresses }) => addresses)),
      entries: outputs.reduce((sum, { entries }) => sum + entries, 0),
    };
  });
  const [text, addresses] = [shuffled.text, shuffled.addresses].map(
    (all) => all.filter((runs) => runs.length > 0).length,
  );
  job.report.pass(
    `split ${name} into partitions, ${text} of ${shuffling.of === "words" ? "words" : "text"} and ${addresses} of IPv4 addresses`,
  );
  return shuffled;
}

/** A partition of either kind. */
export interface Share extends Partition {
  ofAddresses?: boolean;
}

/** Those that hold anything. */
export const partitionsOf = ({ text, addresses }: Shuffled): Share[] =>
  [...text.map((runs) => ({ runs })), ...addresses.map((runs) => ({ runs, ofAddresses: true }))].filter(
    ({ runs }) => runs.length > 0,
  );
