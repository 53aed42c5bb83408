// What it takes to find the busiest of a day's addresses or URLs on one small machine.
import type { Model } from "@casebook/estimate";

export const estimate: Model = ({ assume, step }) => {
  const lines = assume("lines", "Lines", 10e9);
  const key = assume("key", "Size of a key", 64, "bytes");
  const share = assume("distinct", "Share of them that are distinct", 0.25);
  const entry = assume("entry", "What a table adds to each key", 36, "bytes");
  const memory = assume("memory", "Memory", 256e6, "bytes");
  const buffer = assume("buffer", "Smallest buffer worth writing", 64e3, "bytes");
  const disk = assume("disk", "Disk, each second", 1e9, "bytes");

  const input = step("Input", "lines × key", lines * key, "bytes");
  const table = step(
    "One table of every key",
    "lines × distinct × (key + entry)",
    lines * share * (key + entry),
    "bytes",
  );
  const needed = step("Partitions that each fit", "table / memory", table / memory);
  const ways = step("Files that one pass can fill, or merge", "memory / buffer", memory / buffer);
  const splits = Math.max(0, Math.ceil(Math.log(needed) / Math.log(Math.max(ways, 2))));
  const passes = step("Passes", "1 + log of partitions, to the base of files", 1 + splits);
  step(
    "Time on the disk",
    "input × (2 × passes − 1) / disk / 60",
    (input * (2 * passes - 1)) / disk / 60,
    "minutes",
  );
  step("Most that two passes can sort", "memory × files", memory * ways, "bytes");
  step(
    "A Bloom filter of every key, at 1%",
    "lines × distinct × 9.6 / 8",
    (lines * share * 9.6) / 8,
    "bytes",
  );
  step("A bitmap of every IPv4 address", "2³² / 8", 2 ** 32 / 8, "bytes");
};
