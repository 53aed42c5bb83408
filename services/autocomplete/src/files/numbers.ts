// Counts, as spreadsheets write them. A count is a whole number, which settles most spellings but not all.
import { MAX_COUNT } from "../api.ts";

/** Whether a cell is meant as a number, be it a valid count or not. */
export const looksNumeric = (cell: string) =>
  /^[-+]?\d[\d\s.,'’]*(e[-+]?\d+)?$/i.test(cell.normalize("NFKC"));

/** Returns the count, or what is wrong with the cell. A file with semicolons is one in which a comma may be decimal. */
export function countIn(cell: string, separator: string | undefined): number | string {
  const written = cell.normalize("NFKC");
  if ((separator === ";" ? /^[1-9]\d{0,2}[.,]\d{3}$/ : /^[1-9]\d{0,2}\.\d{3}$/).test(written))
    return "could be thousands or a fraction: write counts without separators";

  const [, groups, mark = "", fraction = ""] =
    /^([1-9]\d{0,2}([ .,'’])\d{3}(?:\2\d{3})*)([.,]\d+)?$/.exec(written) ?? [];
  const plain = groups && !fraction.startsWith(mark) ? groups.replaceAll(mark, "") + fraction : written;
  const count = /^\+?\d+([.,]\d+)?(e\+?\d+)?$/i.test(plain) ? Number(plain.replace(",", ".")) : Number.NaN;
  if (Number.isNaN(count)) return "is not a count of 0 or more";
  return Number.isInteger(count) && count <= MAX_COUNT ? count : `is not a whole number up to ${MAX_COUNT}`;
}
