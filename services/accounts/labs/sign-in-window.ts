// Four ways to remember who signed in during the last five minutes, against the truth.
import { atLeast, atMost, type Experiment, scratchRedis, seededRandom } from "@casebook/platform/lab";
import { RotatingBloom } from "@casebook/sketches";
import { FALSE_POSITIVE_RATE, SPAN_MS, WINDOW_MS } from "../src/sign-ins.ts";

const MINUTES = 30;

interface Memory {
  /** Notes a sign-in, and says whether the user is thought to have had another within the window. */
  isRepeat(user: string, nowMs: number): boolean;
  bytes(nowMs: number): Promise<number>;
}

export const signInWindow: Experiment = async (setup) => {
  const perMinute = setup.quick ? 1000 : 20_000;
  const redis = await scratchRedis(setup);

  async function bytesInRedis(fill: () => Promise<unknown>): Promise<number> {
    const used = async () => Number(/^used_memory:(\d+)/m.exec(await redis.info("memory"))?.[1]);
    await fill();
    const full = await used();
    await redis.flushall("SYNC");
    return full - (await used());
  }

  function ttlKeys(): Memory {
    const expiries = new Map<string, number>();
    return {
      isRepeat(user, nowMs) {
        const isLive = (expiries.get(user) ?? -1) >= nowMs;
        expiries.set(user, nowMs + WINDOW_MS);
        return isLive;
      },
      bytes(nowMs) {
        const live = [...expiries].filter(([, expiry]) => expiry >= nowMs);
        return bytesInRedis(() =>
          redis.pipeline(live.map(([user]) => ["set", user, 1, "px", WINDOW_MS])).exec(),
        );
      },
    };
  }

  /** One set for these five minutes of the clock, and one for the five before. */
  function twoBuckets(): Memory {
    let [turn, previous, current] = [0, new Set<string>(), new Set<string>()];
    return {
      isRepeat(user, nowMs) {
        if (Math.floor(nowMs / WINDOW_MS) > turn) [turn, previous, current] = [turn + 1, current, new Set()];
        const isKnown = previous.has(user) || current.has(user);
        current.add(user);
        return isKnown;
      },
      bytes: () =>
        bytesInRedis(() => Promise.all([redis.sadd("a", [...previous]), redis.sadd("b", [...current])])),
    };
  }

  const rotating = (spans: number) => (): Memory => {
    const recent = new RotatingBloom(SPAN_MS, perMinute, FALSE_POSITIVE_RATE);
    return {
      isRepeat(user, nowMs) {
        recent.forgetBefore(nowMs - (spans - 1) * SPAN_MS);
        const isSuspect = recent.mightContain(user);
        recent.add(user, nowMs);
        return isSuspect;
      },
      bytes: async () => recent.bytes,
    };
  };

  const arm = (create: () => Memory) => async () => {
    const [memory, random, lastAtMs] = [create(), seededRandom(1), new Map<string, number>()];
    let [repeats, misses, falseAlarms, nowMs] = [0, 0, 0, 0];
    for (let n = 0; n < MINUTES * perMinute; n++) {
      nowMs = Math.floor((n * 60_000) / perMinute);
      const user = String(7e14 + Math.floor(random() * 100 * perMinute));
      const isRepeat = nowMs - (lastAtMs.get(user) ?? Number.NEGATIVE_INFINITY) <= WINDOW_MS;
      const isFlagged = memory.isRepeat(user, nowMs);
      lastAtMs.set(user, nowMs);
      if (isRepeat) repeats++;
      if (isRepeat && !isFlagged) misses++;
      if (!isRepeat && isFlagged) falseAlarms++;
    }
    return { repeats, misses, "false alarms": falseAlarms, kB: (await memory.bytes(nowMs)) / 1000 };
  };

  const [five, six] = ["five rotating filters", "six rotating filters"];
  return {
    method: `${perMinute.toLocaleString("en-US")} sign-ins a minute for ${MINUTES} simulated minutes, by users drawn from ${(100 * perMinute).toLocaleString("en-US")}. Memory is that of the last moment: keys and sets are loaded into Redis and measured there. False alarms are before the record is consulted.`,
    arms: {
      "TTL keys": arm(ttlKeys),
      "two fixed buckets": arm(twoBuckets),
      [five]: arm(rotating(5)),
      [six]: arm(rotating(6)),
    },
    claims: (median) => [
      atMost("count", "Misses by six filters", median(six, "misses"), 0),
      atLeast("count", "Misses by five", median(five, "misses"), 1),
      atLeast(
        "count",
        "Two buckets' false alarms over six filters'",
        median("two fixed buckets", "false alarms") / median(six, "false alarms"),
        2,
      ),
      atLeast(
        "count",
        "TTL keys' memory over six filters'",
        median("TTL keys", "kB") / median(six, "kB"),
        10,
      ),
    ],
  };
};
