// Reads an edge list: on each line a follower and then a followee, as numbers or as handles. The whole file is
// checked before any of it is used.
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { Fixable } from "@casebook/platform/flow";
import { CsvError, type Info, parse } from "csv-parse";
import type { EdgeList } from "./import.ts";

const MAX_EDGES = 10_000_000;
const MAX_HANDLE = 40;
/** Titles and a header may take up this many lines. */
const MAX_PREAMBLE = 10;

/** The first wins a tie. */
const SEPARATORS = ["\t", ";", "|", ","];
const SAMPLE_LINES = 1000;

const NUMBER = /^\d+(\.0+)?$/;
const HANDLE = /^\w[\w.-]*$/;
const FOLLOWER = /^(source|src|from|follower)([ _]?(node|user|id))*$/i;
const FOLLOWEE = /^(target|dst|to|followe[ed]|following)([ _]?(node|user|id))*$/i;

/** A spreadsheet's #N/A or #REF! is not one. */
const COMMENT = /^(%|#(?!N\/A$|[A-Z/0]+[!?]$))/;

const quoted = (text: string) => JSON.stringify(text.slice(0, 50));

/** NumPy saves 12 as 1.200e+01. A spreadsheet's 1.2E+11 has lost digits, and is left to be refused. */
function withoutExponent(field: string): string {
  const [, decimals = "", exponent] = /^\d(?:\.(\d+))?e\+(\d+)$/i.exec(field) ?? [];
  return Number(exponent) <= decimals.length && Number.isSafeInteger(Number(field))
    ? String(Number(field))
    : field;
}

type Line = { fields: string[]; number: number };

interface Options {
  /** Goes before a node's number to make its handle. */
  prefix: string;
  /** Each line stands for a follow in both directions. */
  mutual?: boolean;
}

export async function readEdgeList(
  file: string,
  { prefix, mutual }: Options,
): Promise<EdgeList & { firstLine: number }> {
  const places = new Map<string, number>();
  const edges: number[] = [];
  let firstLine = 0;

  function placeOf(node: string, line: number): number {
    const handle = (NUMBER.test(node) ? prefix + node.replace(/^0+(?=\d)|\..*/g, "") : node).toLowerCase();
    if (!HANDLE.test(handle) || handle.length > MAX_HANDLE)
      throw new Fixable(`Line ${line}: ${quoted(handle)} cannot be a handle.`);
    if (!places.has(handle)) places.set(handle, places.size);
    return places.get(handle) ?? 0;
  }

  async function collect(lines: AsyncIterable<Line>) {
    let isNumeric: boolean | undefined;
    for await (const { fields, number } of afterPreamble(lines)) {
      const [from = "", to] = fields;
      if (to === undefined) throw new Fixable(`Line ${number} has one column, and an edge needs two.`);
      firstLine ||= number;
      isNumeric ??= NUMBER.test(from) || NUMBER.test(to);
      const odd = [from, to].find((node) => NUMBER.test(node) !== isNumeric);
      if (odd !== undefined)
        throw new Fixable(
          `Line ${number} has ${quoted(odd)}: nodes must be all whole numbers, or all handles.`,
        );
      const [follower, followee] = [placeOf(from, number), placeOf(to, number)];
      if (follower !== followee) edges.push(follower, followee, ...(mutual ? [followee, follower] : []));
      if (edges.length > 2 * MAX_EDGES)
        throw new Fixable("The file is over the limit of 10,000,000 follows.");
    }
  }

  try {
    await collect(linesOf(file, await separatorOf(file)));
  } catch (error) {
    throw error instanceof CsvError || (error instanceof Error && "syscall" in error)
      ? new Fixable(`${file} cannot be read: ${error.message}.`)
      : error;
  }
  if (edges.length === 0) throw new Fixable(`${file} holds no edge: each line should name two users.`);
  return { handles: [...places.keys()], edges, firstLine };
}

/** The one that is on the most lines. Any other is part of a cell, as the comma is in `1;0,5;2`. */
async function separatorOf(file: string): Promise<string> {
  const sample: string[] = [];
  for await (const { record } of recordsOf(file, "\0\0", false)) {
    const line = record.join();
    if (!COMMENT.test(line) && sample.push(line) === SAMPLE_LINES) break;
  }
  const linesWith = (separator: string) => sample.filter((line) => line.includes(separator)).length;
  return SEPARATORS.reduce((best, other) => (linesWith(other) > linesWith(best) ? other : best));
}

function recordsOf(
  file: string,
  delimiter: string,
  quote = true,
): AsyncIterable<{ record: string[]; info: Info }> {
  const parser = parse({
    ...{ delimiter, quote, record_delimiter: ["\r\n", "\n", "\r"] },
    ...{ bom: true, info: true, relax_column_count: true, relax_quotes: true, max_record_size: 10_000 },
  });
  // A failure to read comes out through the parser.
  return pipeline(createReadStream(file), parser, () => {});
}

/** Leaves out comments and empty lines. A line without the separator is split at its spaces. */
async function* linesOf(file: string, separator: string): AsyncIterable<Line> {
  for await (const { record, info } of recordsOf(file, separator)) {
    const cells = record.map((cell) => cell.trim());
    const fields = cells.length === 1 ? (cells[0] ?? "").split(/\s+/) : cells;
    if (fields.some(Boolean) && !COMMENT.test(fields[0] ?? ""))
      yield { fields: fields.map(withoutExponent), number: info.lines };
  }
}

/** The edges begin after a header or, if there is none, at the first pair of numbers. */
async function* afterPreamble(lines: AsyncIterable<Line>): AsyncIterable<Line> {
  let held: Line[] | undefined = [];
  let columns: number[] | undefined;
  for await (const line of lines) {
    const named =
      held && [FOLLOWER, FOLLOWEE].map((name) => line.fields.findIndex((field) => name.test(field)));
    if (!held) yield columns ? { ...line, fields: columns.flatMap((i) => line.fields[i] || []) } : line;
    else if (named?.every((column) => column >= 0)) {
      columns = named;
      held = undefined;
    } else if (NUMBER.test(line.fields[0] ?? "") && NUMBER.test(line.fields[1] ?? "")) {
      held = undefined;
      yield line;
    } else if (held.push(line) > MAX_PREAMBLE) {
      yield* held;
      held = undefined;
    }
  }
  yield* held ?? [];
}
