// A token bucket for each user's frames, shared by their sockets and kept across reconnects.
import { type Meter, meterFor, type Rate } from "@casebook/rate-limit";
import { LRUCache } from "lru-cache";

const FRAMES: Rate = { algorithm: "token-bucket", limit: 200, windowMs: 1000, burst: 1000, bucketMs: 1000 };

export function frameBudget(): (userId: string) => boolean {
  const meters = new LRUCache<string, Meter>({ max: 10_000, memoMethod: () => meterFor(FRAMES) });
  return (userId) => {
    const meter = meters.memo(userId);
    meter.advance(Math.floor(performance.now()));
    if (meter.remaining() === 0) return false;
    meter.charge(1);
    return true;
  };
}
