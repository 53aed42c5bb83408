/** How long a `Retry-After` header asks for. It holds seconds or a date (RFC 9110, 10.2.3). Callers set their own cap. */
export function retryAfterMs(
  header: string | string[] | null | undefined,
  nowMs = Date.now(),
): number | undefined {
  const text = [header].flat()[0]?.trim() ?? "";
  if (/^\d+$/.test(text)) return Number(text) * 1000;
  // Every form of date begins with the day's name. The oldest names no zone, and means GMT like the others.
  const atMs = /^[a-z]{3}/i.test(text) ? Date.parse(text.replace(/( GMT)?$/, " GMT")) : Number.NaN;
  return Number.isNaN(atMs) ? undefined : Math.max(0, atMs - nowMs);
}
