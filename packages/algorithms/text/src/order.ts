// The order of code points, which is that of UTF-8 bytes and of Postgres's "C" collation. JavaScript's own `<`
// compares UTF-16 units, and so puts an emoji before a full-width letter.

const isSurrogate = (unit: number) => (unit & 0xf800) === 0xd800;

export function byCodePoint(a: string, b: string): number {
  for (let i = 0, shorter = Math.min(a.length, b.length); i < shorter; i++) {
    const x = a.charCodeAt(i);
    const y = b.charCodeAt(i);
    if (x !== y) return Number(isSurrogate(x)) - Number(isSurrogate(y)) || x - y;
  }
  return a.length - b.length;
}
