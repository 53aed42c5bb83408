// The batch tools' own partitions and tables, run in the page on a disk in memory. The study has no service to call.
import { Combiner, cut, KeyTable, MemoryDisk, Partitions, reduce, VALUE_BYTES } from "@casebook/external";
import { hash32 } from "@casebook/hashing";
import { useMemo, useState } from "react";
import { Card, Choice, Stats } from "../parts/card.tsx";
import { Bars, Columns } from "../parts/charts.tsx";
import { Command } from "../parts/command.tsx";
import { amount, bytes } from "../parts/formats.ts";

const LINES = 50_000;
const KEYS = 20_000;
const PARTITIONS = 8;
const SEED = 1;
const MEMORY = { "4 kB": 4000, "32 kB": 32_000, "256 kB": 256_000, "2 MB": 2e6 };
/** Each turns a number from 0 to 1 into a key. */
const SPREADS = {
  even: (chance: number) => chance * KEYS,
  Zipf: (chance: number) => KEYS ** chance - 1,
  "90% one key": (chance: number) => Math.max(0, 10 * chance - 9) * KEYS,
};

class CountedDisk extends MemoryDisk {
  bytesWritten = 0;

  override append(file: string, some: Uint8Array): void {
    this.bytesWritten += some.length;
    super.append(file, some);
  }
}

function count(spread: (chance: number) => number, memoryBytes: number) {
  const [disk, memory] = [new CountedDisk(), new Uint8Array(memoryBytes)];
  const [buffers, table] = cut(memory, memoryBytes / 4);
  const combiner = new Combiner(
    new KeyTable(table),
    new Partitions({ disk, memory: buffers }, PARTITIONS),
    SEED,
  );
  const [encoder, decoder, line] = [new TextEncoder(), new TextDecoder(), new Uint8Array(32)];
  const view = new DataView(line.buffer);
  for (let number = 0; number < LINES; number++) {
    const key = `/page/${Math.floor(spread(hash32(String(number)) / 2 ** 32))}`;
    combiner.add(view, 0, encoder.encodeInto(key, line).written);
  }

  const keys: { name: string; value: number }[] = [];
  function onTable(table: KeyTable) {
    for (const entry of table) {
      const key = new Uint8Array(memory.buffer, table.view.byteOffset).subarray(
        entry + VALUE_BYTES,
        table.endOf(entry),
      );
      keys.push({ name: decoder.decode(key), value: table.countOf(entry) });
    }
  }
  const partitions = combiner.finish();
  const passes =
    1 + Math.max(...partitions.map((runs) => reduce({ disk, memory }, { runs }, SEED, { onTable })));
  keys.sort((a, b) => b.value - a.value || (a.name < b.name ? -1 : 1));
  return { keys, passes, spilled: disk.bytesWritten, sizes: partitions.map(([run]) => run?.bytes ?? 0) };
}

export default function Batch() {
  const [spread, setSpread] = useState<keyof typeof SPREADS>("Zipf");
  const [memory, setMemory] = useState<keyof typeof MEMORY>("256 kB");
  const { keys, passes, spilled, sizes } = useMemo(
    () => count(SPREADS[spread], MEMORY[memory]),
    [spread, memory],
  );
  return (
    <>
      <Card
        title="The same answer in any memory"
        hint={`${amount(LINES)} lines are combined, split by hash, and counted a partition at a time. One that does not fit is split again.`}
      >
        <div className="row">
          <Choice
            label="How keys are spread"
            options={["even", "Zipf", "90% one key"]}
            value={spread}
            onChange={setSpread}
          />
          <Choice
            label="Memory"
            options={["4 kB", "32 kB", "256 kB", "2 MB"]}
            value={memory}
            onChange={setMemory}
          />
        </div>
        <Stats
          of={{ "Distinct keys": amount(keys.length), Passes: amount(passes), Spilled: bytes(spilled) }}
        />
        <Columns
          title="Bytes in each partition"
          bars={sizes.map((value, i) => ({ name: `${i + 1}`, value }))}
        />
        <Bars title="The most frequent" bars={keys.slice(0, 5)} />
      </Card>
      <Card title="On your own files" hint="The tools are commands, and need no running stack.">
        <Command text="npm run -s casebook -- batch generate urls --lines 5M | npm run -s casebook -- batch top -k 5 --memory 10M --explain" />
      </Card>
    </>
  );
}
