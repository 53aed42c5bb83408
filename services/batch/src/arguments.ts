// The values of options, from text.
import { InvalidArgumentError } from "commander";
import { type Decimal, parseDecimal } from "./numbers.ts";
import { MIN_BUDGET_BYTES } from "./plan.ts";

const powerOf = (unit: string) => " KMGT".indexOf(unit.toUpperCase() || " ");

export function size(text: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([KMGT])(?:i?B)?$/i.exec(text) ?? [];
  const bytes = Math.floor(Number(amount) * 1024 ** powerOf(unit));
  if (!(bytes >= MIN_BUDGET_BYTES))
    throw new InvalidArgumentError("Give a size of at least 10M, such as 256M or 2G.");
  return bytes;
}

export const count =
  (least: number, most = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    const [, amount, unit = ""] = /^(\d+(?:\.\d+)?(?:e\d+)?)([KMG]?)$/i.exec(text) ?? [];
    const value = Number(unit ? `${amount}e${3 * powerOf(unit)}` : amount);
    if (Number.isInteger(value) && value >= least && value <= most) return value;
    throw new InvalidArgumentError(
      `Give a whole number from ${least}${most < Number.MAX_SAFE_INTEGER ? ` to ${most}` : ""}.`,
    );
  };

export const fields = (text: string) => text.split(",").map(count(1));

export function byteOf(text: string): number {
  if (text === "\\t" || text === "tab") return 9;
  if (/^[^\r\n"]$/.test(text) && text.charCodeAt(0) < 128) return text.charCodeAt(0);
  throw new InvalidArgumentError('Give one ASCII character other than a quote, or "tab".');
}

export const quantiles = (text: string): Decimal[] =>
  text.split(",").map((part) => {
    const q = parseDecimal(part);
    const isOne = q?.digits === "1" && q.exponent === 1;
    if (q && !q.isNegative && (!q.digits || q.exponent <= 0 || isOne)) return q;
    throw new InvalidArgumentError("Give numbers from 0 to 1, with a point, such as 0.5,0.99.");
  });
