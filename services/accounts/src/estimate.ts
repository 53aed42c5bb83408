// How large the two kinds of filter must be, and what they save.
import { type Model, SECONDS_PER_DAY } from "@casebook/estimate";

const bitsPerKey = (rate: number) => -Math.log(rate) / Math.LN2 ** 2;

export const estimate: Model = ({ assume, step }) => {
  const names = assume("names", "Handles and phone numbers", 100e6);
  const rate = assume("rate", "False positives", 0.01);
  const checks = assume("checks", "Availability checks", 50e6, "a day");
  const taken = assume("taken", "Share of them that are of a taken name", 0.1);
  const signIns = assume("signIns", "Sign-ins", 100e6, "a day");

  const bits = step("Bits for each name", "−ln rate / ln² 2", bitsPerKey(rate));
  step("The filter of names", "names × bits / 8", (names * bits) / 8, "bytes");
  const asked = step("Checks", "checks / 86,400", checks / SECONDS_PER_DAY, "a second");
  step(
    "Of which reach Postgres",
    "checks × (taken + (1 − taken) × rate)",
    asked * (taken + (1 - taken) * rate),
    "a second",
  );
  const perMinute = step("Sign-ins in a minute", "signIns / 1,440", signIns / 1440);
  step("Five minutes as TTL keys", "5 × a minute's × 80", 5 * perMinute * 80, "bytes");
  step("Six filters at 0.1%", "6 × a minute's × 14.4 / 8", (6 * perMinute * bitsPerKey(0.001)) / 8, "bytes");
};
