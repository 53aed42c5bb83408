// A few demo users who follow one another, with posts, a mention and some likes. One of them stands in for a
// celebrity, so that every home has both pushed and pulled posts.
import { api as accounts } from "@casebook/accounts/api";
import type { Seed } from "@casebook/platform/lab";
import { api } from "./api.ts";

const CELEBRITY = "carol";
const FOLLOWS = {
  operator: ["alice", "bob", "carol"],
  alice: ["bob", "carol", "operator"],
  bob: ["alice", "carol"],
  carol: ["alice", "bob"],
};
const POSTS = [
  { by: "alice", text: "A timeline is a cache of one SQL query.", likedBy: ["bob", "carol"] },
  { by: "bob", text: "Push pays when you write. Pull pays when you read.", likedBy: ["alice"] },
  { by: "carol", text: "你好，世界 · مرحبا بالعالم · 👩‍💻", likedBy: [] },
  { by: "operator", text: "Flush Redis and read this again. It will still be here.", likedBy: ["alice"] },
  { by: "bob", text: "@alice, how many followers before I get pulled?", likedBy: [] },
  { by: "alice", text: "Ten thousand, @bob, unless @operator says otherwise.", likedBy: ["bob"] },
  { by: "carol", text: "No one pushed this to you. You pulled it.", likedBy: ["alice", "bob"] },
];

export const seed: Seed = async (as) => {
  const idOf = async (handle: string) => (await (await as(handle))(accounts.me)).id;
  for (const [handle, others] of Object.entries(FOLLOWS)) {
    const call = await as(handle);
    for (const other of others) await call(api.follows.add, { params: { userId: await idOf(other) } });
  }
  await (await as("operator"))(api.alwaysPull, { params: { userId: await idOf(CELEBRITY) } });
  for (const { by, text, likedBy } of POSTS) {
    const call = await as(by);
    const { items } = await call(api.postsOf, { params: { userId: await idOf(by) }, query: { limit: 1000 } });
    if (items.some((post) => post.text === text)) continue;
    const { id } = await call(api.createPost, { body: { text } });
    for (const fan of likedBy) await (await as(fan))(api.like, { params: { id } });
  }
};
