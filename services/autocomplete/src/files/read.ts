// Reads phrases and their counts from CSV, TSV or plain lines, as a stream. A row that cannot be read ends it, with
// an error that names the line.
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { extname } from "node:path";
import { pipeline } from "node:stream";
import { Fixable } from "@casebook/platform/flow";
import { fold, tidy } from "@casebook/text";
import { CsvError, parse } from "csv-parse";
import { type Counted, MAX_LENGTH } from "../api.ts";
import { faultOf } from "../keys.ts";
import { type Choices, fitOf, type Layout, layoutOf, type Row } from "./layout.ts";
import { countIn } from "./numbers.ts";

const SEPARATORS: Record<string, string> = { "\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars" };
const BY_EXTENSION: Record<string, string> = { ".csv": ",", ".tsv": "\t" };
const SAMPLE_ROWS = 1000;
const MAX_ROW_BYTES = 2 ** 20;

/** The rows that are not empty. With no separator, each line is one cell, and its quotes are part of it. */
async function* rowsOf(path: string, separator: string | undefined, isSample = false): AsyncIterable<Row> {
  const parser = parse({
    bom: true,
    delimiter: separator ?? "\0\0",
    quote: separator !== undefined,
    record_delimiter: ["\r\n", "\n", "\r"],
    ltrim: true,
    relax_quotes: true,
    relax_column_count: true,
    max_record_size: MAX_ROW_BYTES,
    // A sample may be trying the wrong separator. If it is the right one, reading the file meets the fault again.
    skip_records_with_error: isSample,
  });
  let line = 1;
  try {
    for await (const record of pipeline(createReadStream(path), parser, () => {})) {
      const cells: string[] = record;
      const row = { line, cells: cells.map((cell) => cell.trim()) };
      for (const cell of cells) line += cell.match(/\r\n?|\n/g)?.length ?? 0;
      line++;
      if (row.cells.some(Boolean)) yield row;
    }
  } catch (cause) {
    if (!(cause instanceof CsvError)) throw cause;
    const at = Number(cause.records) + 1;
    throw new Fixable(`Line ${Math.max(line, at)} has a quote that is never closed, or is over 1 MB long.`, {
      cause,
    });
  }
}

async function sampleOf(path: string, separator: string | undefined): Promise<Row[]> {
  const rows: Row[] = [];
  for await (const row of rowsOf(path, separator, true)) if (rows.push(row) === SAMPLE_ROWS) break;
  return rows;
}

/** `layout` says in words how the file was understood. */
export async function readPhraseFile(path: string, choices: Choices = {}) {
  if (!(await stat(path).catch(() => undefined))?.isFile()) throw new Fixable(`There is no file at ${path}.`);
  const lines = await sampleOf(path, undefined);
  // Excel's way of saying so.
  const declared = /^"?sep=(.?)"?$/i.exec(lines[0]?.cells[0] ?? "");

  let separator = declared ? declared[1] || "\t" : BY_EXTENSION[extname(path).toLowerCase()];
  let bestFit = 0;
  for (const candidate of declared ? [] : Object.keys(SEPARATORS)) {
    const fit = fitOf(await sampleOf(path, candidate), candidate, choices);
    if (fit > bestFit) [separator, bestFit] = [candidate, fit];
  }

  const rows = (await sampleOf(path, separator)).slice(declared ? 1 : 0);
  const layout = layoutOf(rows, choices);
  if (declared) layout.skip = Math.max(layout.skip, lines[0]?.line ?? 0);
  const column = (n: number) => (layout.header?.[n] ? `"${layout.header[n]}"` : `column ${n + 1}`);
  const counts = layout.count === undefined ? "each counted once" : `counts in ${column(layout.count)}`;
  const form = separator ? `cells between ${SEPARATORS[separator] ?? separator}` : "plain lines";
  return {
    layout: `${form} from line ${layout.skip + 1}: phrases in ${column(layout.phrase)}, ${counts}`,
    phrases: phrasesOf(rowsOf(path, separator), layout, separator),
  };
}

function faultIn(cell: string, text: string, separator: string | undefined): string | undefined {
  if (/[\r\n]/.test(cell)) return "runs over several lines: look for a stray quote";
  if (!separator && cell.includes("\t"))
    return "holds a tab, which the first lines did not show to be a separator";
  if (/[\0\ufffd]/.test(text)) return "is not UTF-8 text: save the file as CSV UTF-8";
  if (/[\p{Cc}\p{Cs}]/u.test(text)) return "holds a control character";
  return text.length > MAX_LENGTH ? `is over ${MAX_LENGTH} characters` : faultOf(fold(text));
}

async function* phrasesOf(
  rows: AsyncIterable<Row>,
  layout: Layout,
  separator?: string,
): AsyncIterable<Counted> {
  let [taken, sum] = [0, 0];
  /** A row that repeats the sum so far is a spreadsheet's total if it is the last, and otherwise a phrase. */
  let total: Counted | undefined;

  for await (const { line, cells } of rows) {
    if (line <= layout.skip) continue;
    const refuse = (what: string, cell: string, fault: string) =>
      new Fixable(`Line ${line}: ${what} ${JSON.stringify(cell.slice(0, 60))} ${fault}.`);

    const stray = cells.slice(layout.width).find(Boolean);
    if (stray)
      throw refuse(
        "the cell",
        stray,
        "is beyond the last column: put quotes round a phrase that holds a separator",
      );
    const written = cells[layout.count ?? -1];
    const count = written ? countIn(written, separator) : 1;
    if (typeof count === "string") {
      const advice =
        taken === 0 && !layout.header ? "; if this is a header, give --phrase-column its name" : "";
      throw refuse("the count", written ?? "", count + advice);
    }
    const cell = cells[layout.phrase] ?? "";
    const text = tidy(cell);

    if (total) yield total;
    const isTotal =
      written && count === sum && taken > 1 && cells.some((any) => /^((grand )?total|sum):?$/i.test(any));
    total = isTotal && text ? { text, count } : undefined;
    if (isTotal) continue;
    const fault = faultIn(cell, text, separator);
    if (fault) throw refuse("the phrase", cell, fault);
    yield { text, count };
    taken++;
    sum += count;
  }
  if (taken === 0) throw new Fixable("The file holds no phrases.");
}
