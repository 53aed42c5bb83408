// A token bucket for each user's frames, shared by their sockets and kept across reconnects.
import { LRUCache } from "lru-cache";

const FRAMES_A_SECOND = 200;
const BURST = 1000;

export function frameBudget(): (userId: string) => boolean {
  const fullAtMs = new LRUCache<string, number>({ max: 10_000 });
  return (userId) => {
    const now = performance.now();
    const next = Math.max(fullAtMs.get(userId) ?? 0, now) + 1000 / FRAMES_A_SECOND;
    if (next - now > (1000 * BURST) / FRAMES_A_SECOND) return false;
    fullAtMs.set(userId, next);
    return true;
  };
}
