// Feeds for tests: instances in this process that share one sandbox, and users who can call any of them.
import { connect } from "@casebook/platform/api";
import type { Defer } from "@casebook/platform/flow";
import { sandbox } from "@casebook/platform/testing";
import { api } from "./api.ts";
import { feed } from "./index.ts";

type Query = { limit?: number; cursor?: string; since?: string };

export async function feeds(defer?: Defer) {
  const box = await sandbox(defer);
  const instance = (settings: NodeJS.ProcessEnv = {}) => box.start(feed, { FEED_CACHE_MB: "8", ...settings });

  async function member(firstUrl: string, handle?: string) {
    const user = await box.user(handle);

    function at(url: string) {
      const call = connect(url, user.token);
      return {
        ...user,
        call,
        at,
        post: async (text = "Hello") => (await call(api.createPost, { body: { text } })).id,
        follow: (other: { id: string }) => call(api.follows.add, { params: { userId: other.id } }),
        /** The IDs of one page. */
        home: async (query?: Query) => (await call(api.home, { query })).items.map((post) => post.id),
        /** Where the IDs of a page come from. */
        async tier(query = "") {
          const headers = { authorization: `Bearer ${user.token}` };
          const response = await fetch(url + api.home.path + query, { headers });
          return /desc=(\w+)/.exec(response.headers.get("server-timing") ?? "")?.[1];
        },
      };
    }
    return at(firstUrl);
  }

  const timelineKeys = async () => (await box.redisKeys()).filter((key) => key.startsWith("{home"));
  return { ...box, instance, member, timelineKeys };
}

/** The IDs of every page, from the first to the last. */
export async function readAll(
  read: (cursor?: string) => Promise<{ items: { id: string }[]; next: string | null }>,
): Promise<string[]> {
  let page = await read();
  const ids = page.items.map((item) => item.id);
  while (page.next) {
    page = await read(page.next);
    ids.push(...page.items.map((item) => item.id));
  }
  return ids;
}
