// `GET /sync`: the socket's stream over plain HTTP. A long poll is a session that ends with its first entries.
import type { ServerResponse } from "node:http";
import type { Caller } from "@casebook/platform/identity";
import type { Entry } from "./api.ts";
import type { Presence } from "./presence.ts";
import { type Session, type Sessions, STOPPING } from "./sessions.ts";
import type { Page, Sync } from "./sync.ts";

interface Wanted {
  cursor?: string;
  limit: number;
  wait: number;
}

export function poller(sync: Sync, sessions: Sessions, presence: Presence) {
  return async (
    caller: Caller,
    { cursor: text, limit, wait }: Wanted,
    res: ServerResponse,
  ): Promise<Page> => {
    const { userId } = caller;
    const cursor = await sync.cursorAt(userId, text);
    if (wait === 0) return sync.read(userId, cursor, limit);

    await presence.beat(caller);
    sessions.admit(caller);
    return new Promise((resolve, reject) => {
      const items: Entry[] = [];
      let more = false;
      function close() {
        clearTimeout(timer);
        sessions.close(session, stream);
      }
      function answer() {
        close();
        resolve({ items, cursor: stream.cursor, more });
      }
      const session: Session = {
        caller,
        userId,
        limit,
        takePage(json, isMore) {
          if (!json) return;
          items.push(...JSON.parse(`[${json}]`));
          more = isMore;
          answer();
        },
        takeLive(json, count) {
          if (items.length + count > limit) return false;
          // The stream moves its cursor after this call, and may have more from the same commit.
          if (items.push(...JSON.parse(`[${json}]`)) === count) queueMicrotask(answer);
          return true;
        },
        pulse: () => void presence.beat(caller).catch(() => {}),
        end(error) {
          if (error === STOPPING) return answer();
          close();
          reject(error);
        },
      };
      const stream = sessions.open(session, cursor);
      const timer = setTimeout(answer, res.destroyed ? 0 : 1000 * wait);
      res.on("close", answer);
    });
  };
}
