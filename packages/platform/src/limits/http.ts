// A decision as HTTP: 429 with `Retry-After`, and the fields of the IETF draft on RateLimit headers.
import { Problem } from "../api/index.ts";
import type { Decision } from "./limit.ts";

const seconds = (ms: number) => Math.ceil(ms / 1000);

/** For each limit, `r` calls remain and there will be more in `t` seconds; it allows `q` in `w` seconds. */
export function rateLimitHeaders({ standings }: Decision): Record<string, string> {
  if (standings.length === 0) return {};
  let [left, policy] = ["", ""];
  for (const { limit, remaining, nextMs } of standings) {
    const item = `${left && ", "}"${limit.name}"`;
    left += `${item};r=${remaining};t=${seconds(nextMs)}`;
    policy += `${item};q=${limit.limit};w=${seconds(limit.windowMs)}`;
  }
  return { ratelimit: left, "ratelimit-policy": policy };
}

/** The wait is that of the slowest spent limit. The others only gain room meanwhile, so the retry will pass. */
export function tooManyRequests({ standings }: Decision): Problem {
  const [slowest] = standings.filter(({ remaining }) => remaining === 0).sort((a, b) => b.nextMs - a.nextMs);
  const retryAfterSeconds = seconds(slowest?.nextMs ?? 0) || 1;
  const which = slowest ? `The limit "${slowest.limit.name}"` : "A limit";
  return new Problem(429, `${which} is used up: try again in ${retryAfterSeconds} s.`, { retryAfterSeconds });
}
