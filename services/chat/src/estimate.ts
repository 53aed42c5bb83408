// How much a large messenger writes, delivers and keeps, and how many machines its sockets fill.
import { DAYS_PER_YEAR, type Model, SECONDS_PER_DAY } from "@casebook/estimate";

export const estimate: Model = ({ assume, step }) => {
  const users = assume("users", "Daily users", 50e6);
  const each = assume("messages", "Messages from each", 40, "a day");
  const members = assume("members", "Members of a conversation, on average", 5);
  const devices = assume("devices", "Devices of a user", 2);
  const peak = assume("peak", "Peak over average", 3);
  const online = assume("online", "Share of devices connected at peak", 0.2);
  const bytes = assume("bytes", "Size of a message, with its indexes", 300, "bytes");
  const years = assume("years", "Kept for", 5, "years");
  const perInstance = assume("sockets", "Sockets on an instance", 20_000);

  const sends = step("Messages", "users × messages / 86,400", (users * each) / SECONDS_PER_DAY, "a second");
  const peakSends = step("Messages at peak", "messages × peak", sends * peak, "a second");
  const pointers = step(
    "Inbox writes at peak",
    "messages at peak × members",
    peakSends * members,
    "a second",
  );
  step("Live deliveries at peak", "inbox writes × devices × online", pointers * devices * online, "a second");
  const sockets = step("Sockets at peak", "users × devices × online", users * devices * online);
  step("Instances", "⌈sockets at peak / sockets⌉", Math.ceil(sockets / perInstance));
  step("Heartbeats", "sockets at peak / 5", sockets / 5, "a second");
  const daily = step("Storage a day", "users × messages × bytes", users * each * bytes, "bytes");
  step("Storage", "storage a day × 365 × years", daily * DAYS_PER_YEAR * years, "bytes");
};
