// How many deliveries a large system makes, how many workers wait on its providers, and what an outage piles up.
import { type Model, SECONDS_PER_DAY } from "@casebook/estimate";

export const estimate: Model = ({ assume, step }) => {
  const push = assume("push", "Push messages", 10e6, "a day");
  const email = assume("email", "Emails", 5e6, "a day");
  const sms = assume("sms", "Text messages", 1e6, "a day");
  const peak = assume("peak", "Peak over average", 10);
  const seconds = assume("latency", "A provider's answer takes", 0.3, "seconds");
  const outage = assume("outage", "An outage lasts", 3600, "seconds");
  const bytes = assume("bytes", "Size of a delivery and its message", 1000, "bytes");
  const days = assume("days", "Kept for", 90, "days");

  const perDay = push + email + sms;
  const rate = step("Deliveries", "(push + email + sms) / 86,400", perDay / SECONDS_PER_DAY, "a second");
  const busiest = step("Deliveries at peak", "deliveries × peak", rate * peak, "a second");
  step("Workers busy at peak", "⌈deliveries at peak × latency⌉", Math.ceil(busiest * seconds));
  step("Waiting after an outage of push", "push / 86,400 × outage", (push / SECONDS_PER_DAY) * outage);
  step("Storage", "(push + email + sms) × days × bytes", perDay * days * bytes, "bytes");
};
