// Works out from a file's first rows how its cells are separated, where its data begins, and which columns matter.
// Where there are two readings it asks, and does not guess.
import { Fixable } from "@casebook/platform/flow";
import { fold } from "@casebook/text";
import { looksNumeric } from "./numbers.ts";

export interface Row {
  line: number;
  cells: string[];
}

export interface Choices {
  phraseColumn?: string;
  countColumn?: string;
}

export interface Layout {
  /** Lines up to this one are titles and the header. */
  skip: number;
  header?: string[];
  width: number;
  phrase: number;
  count?: number;
}

/** Titles above a header take fewer rows than this. */
const HEADER_ROWS = 20;
const PHRASE_NAME = /^(search)?(phrases?|query|queries|keywords?|terms?|text|suggestions?)$/;
const COUNT_NAME =
  /^(search|query|popularity)?(counts?|freq|frequency|score|weight|popularity|hits|searches|volume)$/;

const nameOf = (cell: string) => fold(cell).replace(/[\s_-]/g, "");
const widthOf = ({ cells }: Row) => cells.findLastIndex(Boolean) + 1;
const filled = ({ cells }: Row) => cells.filter(Boolean).length;
const hasNumber = (row: Row) => filled(row) > 1 && row.cells.some(looksNumeric);
const numberOf = (choice: string | undefined) =>
  /^[1-9]\d*$/.test(choice ?? "") ? Number(choice) - 1 : undefined;

/** The column that the choice names or, with no choice, those that have a usual name. */
function named({ cells }: Row, choice: string | undefined, usual: RegExp): number[] {
  const isName = choice !== undefined && choice !== "none" && numberOf(choice) === undefined;
  const fits = (cell: string) => (isName ? nameOf(cell) === nameOf(choice) : usual.test(nameOf(cell)));
  return cells.flatMap((cell, column) => (fits(cell) ? column : []));
}

/** A list of phrases may well hold the word "query", so a header is looked for only where one could be. */
function headerOf(rows: Row[], { phraseColumn, countColumn }: Choices): Row | undefined {
  for (const [i, row] of rows.slice(0, HEADER_ROWS).entries()) {
    if (hasNumber(row)) continue;
    const names = named(row, phraseColumn, PHRASE_NAME).length + named(row, countColumn, COUNT_NAME).length;
    const opensBlock = i === 0 || (rows[i - 1]?.line ?? 0) < row.line - 1;
    if (filled(row) > 1 ? names > 0 : opensBlock && named(row, phraseColumn, PHRASE_NAME).length > 0) {
      if (filled(row) > 1 || rows.slice(i).every((later) => filled(later) === 1)) return row;
    }
  }
  return undefined;
}

/** How well a separator explains the rows that it gives, from 0 (not at all) up. A phrase may hold a comma, but no tab. */
export function fitOf(rows: Row[], separator: string, choices: Choices): number {
  const header = headerOf(rows, choices);
  if (header && filled(header) > 1) return 2;
  const share = rows.filter(hasNumber).length / rows.length;
  if (separator === "\t" && rows.some((row) => filled(row) > 1)) return Math.max(share, 0.5);
  return share >= 0.5 && (choices.countColumn !== "none" || choices.phraseColumn) ? share : 0;
}

/** `rows` has no empty ones. */
export function layoutOf(rows: Row[], choices: Choices): Layout {
  const header = headerOf(rows, choices);
  // Without a header, a title is known by the empty row that parts it from the first count.
  const first = rows.findIndex(hasNumber);
  const isTitled =
    first > 0 && first < HEADER_ROWS && (rows[first - 1]?.line ?? 0) < (rows[first]?.line ?? 0) - 1;
  const skip = header?.line ?? (isTitled ? (rows[first]?.line ?? 0) - 1 : 0);
  const data = rows.filter((row) => row.line > skip);

  const width = header ? widthOf(header) : Math.max(1, ...data.map(widthOf));
  const [texts, numbers]: [number[], number[]] = [[], []];
  for (let column = 0; column < width; column++) {
    const cells = data.flatMap((row) => row.cells[column] || []);
    if (cells.length > 0)
      (2 * cells.filter(looksNumeric).length >= cells.length ? numbers : texts).push(column);
  }

  const where = `Line ${header?.line ?? data[0]?.line ?? 1}`;
  function choose(flag: string, choice: string | undefined, usual: RegExp, likely: number[]) {
    const number = numberOf(choice);
    const byName = header ? named(header, choice, usual) : [];
    const candidates = number !== undefined ? [number] : choice || byName.length > 0 ? byName : likely;
    const [column] = candidates;
    if (choice && (column === undefined || column >= width))
      throw new Fixable(
        `${where} has no column "${choice}": give ${flag} a name from the header, or a number up to ${width}.`,
      );
    if (candidates.length > 1)
      throw new Fixable(
        `${where} has several columns that could be meant (${candidates.map((n) => n + 1).join(", ")}): choose with ${flag}.`,
      );
    return column;
  }

  const phrase =
    choose(
      "--phrase-column",
      choices.phraseColumn,
      PHRASE_NAME,
      texts.length > 0 ? texts : numbers.slice(0, 1),
    ) ?? 0;
  const layout = { skip, header: header?.cells, width, phrase };
  if (choices.countColumn === "none") return layout;
  const others = numbers.filter((column) => column !== phrase);
  const count = choose("--count-column", choices.countColumn, COUNT_NAME, others);
  const mayBeTitled = !header && !isTitled && first > 0 && rows.length > first + 2;
  if (mayBeTitled && count !== undefined && rows.slice(first).every(hasNumber))
    throw new Fixable(
      `${where} has no count, unlike the rows below: remove it if it is a title, or give it one.`,
    );
  if (count === phrase) throw new Fixable(`${where}: the phrases and the counts cannot be the same column.`);
  // Numbers under another name may be IDs, years or ranks.
  if (
    header &&
    count !== undefined &&
    !choices.countColumn &&
    !COUNT_NAME.test(nameOf(header.cells[count] ?? ""))
  )
    throw new Fixable(
      `${where}: is "${header.cells[count]}" the counts? Give --count-column its name, or "none".`,
    );
  return { ...layout, count };
}
