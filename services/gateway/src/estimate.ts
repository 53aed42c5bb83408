// What limiting a large API costs in Redis, and when one Redis is no longer enough.
import { type Model, SECONDS_PER_DAY } from "@casebook/estimate";

export const estimate: Model = ({ assume, step }) => {
  const users = assume("users", "Daily users", 10e6);
  const calls = assume("calls", "Requests for each user", 200, "a day");
  const peak = assume("peak", "Peak over average", 3);
  const active = assume("active", "Share of users active within one window", 0.1);
  const rules = assume("rules", "Limits on each request", 2);
  const limit = assume("limit", "Calls allowed in a window", 100);
  const perGateway = assume("gateway", "One gateway serves", 8000, "a second");
  const perRedis = assume("redis", "One Redis decides", 200_000, "a second");

  const requests = step(
    "Requests at peak",
    "users × calls / 86,400 × peak",
    (users * calls * peak) / SECONDS_PER_DAY,
    "a second",
  );
  step("Gateways", "⌈requests / gateway⌉", Math.ceil(requests / perGateway));
  const decisions = step("Decisions", "requests × rules", requests * rules, "a second");
  step("Redis cores kept busy", "decisions / redis", decisions / perRedis);
  const keys = step("Live keys", "users × active × rules", users * active * rules);
  step("Memory, as token buckets", "keys × 100", keys * 100, "bytes");
  step("Memory, as full sliding logs", "keys × (100 + 10 × limit)", keys * (100 + 10 * limit), "bytes");
};
