// Numbers and times, as people read them.
import { show } from "@casebook/estimate";

const NOTHING = "–";

export const amount = (value: number | null, unit = "") => (value === null ? NOTHING : show(value, unit));
export const bytes = (value: number | null) => amount(value, "bytes");
export const rate = (value: number) => show(value >= 10 ? Math.round(value) : Math.round(value * 10) / 10);
export const milliseconds = (value: number | null) => amount(value && Number(value.toPrecision(2)), "ms");
export const percent = (share: number | null) =>
  share === null ? NOTHING : `${show(Math.round(share * 1000) / 10)}%`;
export const counted = (count: number, thing: string) => `${show(count)} ${thing}${count === 1 ? "" : "s"}`;

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto", style: "narrow" });

export function ago(time: string): string {
  const minutes = Math.round((Date.parse(time) - Date.now()) / 60_000);
  if (minutes > -1) return "just now";
  if (minutes > -60) return relative.format(minutes, "minute");
  if (minutes > -24 * 60) return relative.format(Math.round(minutes / 60), "hour");
  return relative.format(Math.round(minutes / 24 / 60), "day");
}
