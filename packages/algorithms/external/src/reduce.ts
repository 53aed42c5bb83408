// Counts one partition in a table, and looks up another's records in it. When the table is full it keeps the keys that
// it has, and the others are split again by a new hash. So every pass finishes a tableful, however the hashes fall,
// and a key that makes up most of the input costs one entry.
import { avalanche, hashBytes } from "@casebook/hashing";
import { cut, type Workspace } from "./disk.ts";
import { type Partitions, splitInto } from "./partitions.ts";
import { type Cursor, type Run, RunReader, removeRuns } from "./runs.ts";
import { KeyTable, VALUE_BYTES } from "./table.ts";

export interface Partition {
  /** Entries, as a `Combiner` writes them. */
  runs: Run[];

  /** Entries to look up, whose numbers may stand for anything. */
  probes?: Run[];
}

interface Visitor {
  /** Each key is in exactly one table, with its whole count. */
  onTable?(table: KeyTable): void;
  onMatch?(probe: Cursor): void;
}

/** An entry may be an eighth of the memory. Returns the most times that any was read. The given runs are left. */
export function reduce(workspace: Workspace, partition: Partition, seed: number, visitor: Visitor): number {
  const { disk, memory } = workspace;
  const { runs, probes = [] } = partition;
  const [input, rest] = cut(memory, memory.length / 8 + 32);
  const [output, room] = cut(rest, memory.length / 8);
  const table = new KeyTable(room);

  const split = () => splitInto({ disk, memory: output });
  const own = avalanche(seed + 1);

  const left = loadEntries(new RunReader(disk, runs, input), table, own, split);
  const probesLeft = left && split();
  const probe = new RunReader(disk, probes, input);
  while (probe.next()) {
    const { view, start, end } = probe;
    const hash = hashBytes(view, start + VALUE_BYTES, end, own);
    if (table.find(view, start + VALUE_BYTES, end, hash) !== 0) visitor.onMatch?.(probe);
    else probesLeft?.add(hash, view, start, end);
  }
  visitor.onTable?.(table);

  const probesOf = probesLeft?.finish() ?? [];
  let deeper = 0;
  for (const [i, runs] of left?.entries() ?? []) {
    const probes = probesOf[i] ?? [];
    if (runs.length > 0) deeper = Math.max(deeper, reduce(workspace, { runs, probes }, own, visitor));
    removeRuns(disk, [...runs, ...probes]);
  }
  return 1 + deeper;
}

/** Returns the partitions of what did not fit, if anything did not. */
function loadEntries(reader: RunReader, table: KeyTable, seed: number, split: () => Partitions) {
  let left: Partitions | undefined;
  while (reader.next()) {
    const { view, start, end } = reader;
    const hash = hashBytes(view, start + VALUE_BYTES, end, seed);
    if (table.add(view, start + VALUE_BYTES, end, hash, view.getFloat64(start, true))) continue;
    left ??= split();
    left.add(hash, view, start, end);
  }
  return left?.finish();
}
