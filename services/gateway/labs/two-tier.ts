// Twelve instances under one limit, asking Redis about every call or spending allowances.
import { atLeast, atMost, type Experiment, scratchRedis, seededRandom, zipf } from "@casebook/platform/lab";
import { defineLimit, Limiter, SHARE_EVERY_MS, SharedStore } from "@casebook/platform/limits";

const INSTANCES = 12;
const LIMIT = 2000;
const START_MS = 1_800_000_000_000;

export const twoTier: Experiment = async (setup) => {
  const redis = await scratchRedis(setup);
  const seconds = setup.quick ? 4 : 20;

  const arm = (offered: number, twoTier: boolean) => async () => {
    await redis.flushall();
    let nowMs = START_MS;
    const stores = Array.from(
      { length: INSTANCES },
      () => new SharedStore(redis, { clock: () => nowMs, patienceMs: 10_000 }),
    );
    const limiters = stores.map((store) => new Limiter(store));
    const spec = { name: "lab", limit: LIMIT, windowMs: 1000, burst: LIMIT / 10, twoTier };
    const checks = [{ limit: defineLimit(spec), client: "a busy client" }];
    const rank = zipf(INSTANCES, 1, seededRandom(1));

    let admitted = 0;
    for (let ms = 0; ms < 1000 * seconds; ms++, nowMs++) {
      // Halfway through, the traffic moves: the quietest instance becomes the busiest.
      const pick = () => (ms < 500 * seconds ? rank() : INSTANCES - 1 - rank());
      const calls = Math.floor(((ms + 1) * offered) / 1000) - Math.floor((ms * offered) / 1000);
      const decisions = await Promise.all(
        Array.from({ length: calls }, () => limiters[pick()]?.decide(checks)),
      );
      admitted += decisions.filter((decision) => decision?.granted).length;
      // Each instance's timer fires at a moment of its own.
      if ((ms % SHARE_EVERY_MS) % 8 === 0) await limiters[(ms % SHARE_EVERY_MS) / 8]?.share();
    }

    const due = Math.min(offered * seconds, LIMIT * seconds + spec.burst);
    const asked = limiters.reduce((sum, { decisions }) => sum + decisions.redis, 0);
    return {
      "admitted/s": admitted / seconds,
      "off by %": 100 * Math.abs(admitted / due - 1),
      "Redis calls per 100": (100 * asked) / (offered * seconds),
    };
  };

  const [over, under] = ["two-tier, 2× the limit", "two-tier, 0.9× the limit"];
  return {
    method: `${INSTANCES} limiters on one Redis, for ${seconds} s of a clock that the lab moves. One client's traffic is spread over them by Zipf's law, and reverses halfway. The limit is a token bucket of ${LIMIT.toLocaleString("en-US")} a second that holds ${LIMIT / 10}. A Redis call is a decision or a draw, before batching.`,
    arms: {
      "exact, 2× the limit": arm(2 * LIMIT, false),
      [over]: arm(2 * LIMIT, true),
      [under]: arm(0.9 * LIMIT, true),
    },
    claims: (median) => [
      atMost("count", "% off the limit, when over it", median(over, "off by %"), 3),
      atLeast(
        "count",
        "% fewer Redis calls than one a request",
        100 - median(over, "Redis calls per 100"),
        92,
      ),
      atMost("count", "% refused, when under it", median(under, "off by %"), 3),
    ],
  };
};
