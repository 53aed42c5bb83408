// The peers, which are found or installed as the stack's own programs are.
import type { Scratch } from "@casebook/platform/servers";

type Program = Parameters<Scratch["find"]>[0];

export const DUCKDB: Program = {
  title: "DuckDB 1+",
  binary: "duckdb",
  version: ["--version", /^v(\d+)/],
  minMajor: 1,
  conda: "duckdb-cli=1",
  brew: "duckdb",
  site: "https://duckdb.org",
};

export const GNU_SORT: Program = {
  title: "GNU sort",
  binary: "sort",
  version: ["--version", /GNU coreutils\) (\d+)/],
  minMajor: 8,
  conda: "coreutils=9",
  brew: "coreutils",
  site: "https://www.gnu.org/software/coreutils",
  apt: "coreutils",
};
