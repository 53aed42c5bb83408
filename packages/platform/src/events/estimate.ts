// How large a log grows, how many partitions it needs, and how long its consumers take to get over an outage.
import { type Model, SECONDS_PER_DAY } from "@casebook/estimate";

export const estimate: Model = ({ assume, step }) => {
  const rate = assume("events", "Events", 10_000, "a second");
  const bytes = assume("bytes", "Size of an event", 500, "bytes");
  const days = assume("days", "Kept for", 7, "days");
  const replicas = assume("replicas", "Copies of each", 3);
  const speed = assume("speed", "Events that one consumer handles", 2000, "a second");
  const headroom = assume("headroom", "Capacity over load", 1.5);
  const outage = assume("outage", "An outage of the consumers", 600, "seconds");

  const written = step("Written each second", "events × bytes", rate * bytes, "bytes");
  step("Disk", "written × 86,400 × days × replicas", written * SECONDS_PER_DAY * days * replicas, "bytes");
  const partitions = step("Partitions", "⌈events × headroom / speed⌉", Math.ceil((rate * headroom) / speed));
  const lag = step("Lag after the outage", "events × outage", rate * outage, "events");
  step(
    "Time to catch up",
    "lag / (partitions × speed − events)",
    lag / (partitions * speed - rate),
    "seconds",
  );
  step("Largest share for one key", "speed / events", (100 * speed) / rate, "%");
  step("Records of handled events", "events × 86,400 × (days + 1)", rate * SECONDS_PER_DAY * (days + 1));
};
