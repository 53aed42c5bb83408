// Numbers in text. Most have at most 15 digits, and such a number is exactly what its double prints as. Longer ones,
// such as times in nanoseconds, can share a double, and are told apart by their digits.

const [MINUS, POINT, ZERO] = [45, 46, 48];
const MAX_DIGITS = 15;
const POWERS = Float64Array.from({ length: MAX_DIGITS + 1 }, (_, power) => Number(`1e${power}`));
const DECIMAL = /^([+-]?)(?=\.?\d)(\d{0,100})(?:\.(\d{0,100}))?(?:e([+-]?\d{1,3}))?$/i;

/** The last number that was parsed. Returning it would make garbage. */
export const parsed = new Float64Array(1);

/** Takes only digits, at most 15, with a minus and a point or without. */
export function parseShort(view: DataView, start: number, end: number): boolean {
  const isNegative = view.getUint8(start) === MINUS;
  let [value, digits, point] = [0, 0, -1];
  for (let at = isNegative ? start + 1 : start; at < end; at++) {
    const digit = view.getUint8(at) - ZERO;
    if (digit >= 0 && digit <= 9) {
      value = 10 * value + digit;
      digits++;
    } else if (digit === POINT - ZERO && point < 0) point = digits;
    else return false;
  }
  // Both are exact, so the quotient is the nearest double.
  if (point >= 0) value /= POWERS[digits - point] ?? 1;
  parsed[0] = isNegative ? -value : value;
  return digits > 0 && digits <= MAX_DIGITS;
}

/** Takes only the one spelling that prints back the same: "007", "7.0" and "-0" are other keys than "7" and "0". */
export function parseInteger(view: DataView, start: number, end: number): boolean {
  if (!parseShort(view, start, end)) return false;
  const value = parsed[0] ?? 0;
  const digits = end - start - (value < 0 ? 1 : 0);
  return value === 0 ? digits === 1 : Math.abs(value) >= (POWERS[digits - 1] ?? Number.POSITIVE_INFINITY);
}

/** The number 0.DIGITS × 10^exponent. Its digits neither start nor end with 0, so zero has none. */
export interface Decimal {
  isNegative: boolean;
  digits: string;
  exponent: number;
}

export function parseDecimal(text: string): Decimal | undefined {
  const [, sign, whole, fraction = "", power = 0] = DECIMAL.exec(text) ?? [];
  if (whole === undefined) return;
  const significant = `${whole}${fraction}`.replace(/^0+/, "");
  const exponent = significant.length - fraction.length + Number(power);
  return { isNegative: sign === "-", digits: significant.replace(/0+$/, ""), exponent };
}

export const isDecimal = (text: string) => DECIMAL.test(text);

/** Without an exponent, and with no more zeros than it needs. */
export function plainly({ isNegative, digits, exponent }: Decimal): string {
  if (!digits) return "0";
  const whole = exponent > 0 ? digits.slice(0, exponent).padEnd(exponent, "0") : "0";
  const fraction = exponent > 0 ? digits.slice(exponent) : "0".repeat(-exponent) + digits;
  return `${isNegative ? "-" : ""}${whole}${fraction && "."}${fraction}`;
}

/** Text whose byte order is that of the numbers, even with a space and anything else after it. */
export function sortKey({ isNegative, digits, exponent }: Decimal): string {
  if (!digits) return "1";
  const size = `${5000 + exponent}${digits}`;
  return isNegative ? `0${size.replace(/\d/g, (digit) => String(9 - Number(digit)))}~` : `2${size}`;
}
