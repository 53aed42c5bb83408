// Quiet hours are times on the user's own clock, so they follow its changes: a night may be an hour short or long.
import { DateTime, IANAZone } from "luxon";
import type { QuietHours } from "./api.ts";

export const isTimeZone = (name: string) => IANAZone.isValidZone(name);

/** How long until they end, or 0 outside them. */
export function quietForMs({ from, until, timeZone }: QuietHours, nowMs: number): number {
  const now = DateTime.fromMillis(nowMs, { zone: timeZone, locale: "en-US" });
  const time = now.toFormat("HH:mm");
  const isQuiet = from < until ? time >= from && time < until : time >= from || time < until;
  if (!isQuiet) return 0;

  const [hour, minute] = until.split(":").map(Number);
  const end = now.plus({ days: time < until ? 0 : 1 }).set({ hour, minute, second: 0, millisecond: 0 });
  // When the clocks go back, a time comes twice.
  const ahead = end.getPossibleOffsets().map((moment) => moment.toMillis() - nowMs);
  return Math.min(...ahead.filter((ms) => ms > 0));
}
