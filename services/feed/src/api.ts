// The contract of the feed: its routes, the topic that fan-outs travel on, and the one that tells of mentions.
import { id, page, paging, routesOf, type Topic } from "@casebook/platform/api";
import { z } from "zod";

const route = routesOf("feed");

const MAX_CHARACTERS = 1000;
export const MAX_FOLLOWS_AT_ONCE = 1000;

/** Kept exactly as it was sent. A character is a code point, where `length` would count most emoji twice. */
const text = z
  .string()
  .regex(/\S/, "must not be empty")
  .refine((text) => [...text].length <= MAX_CHARACTERS, "must be at most 1,000 characters")
  .refine(
    (text) => !/[^\P{Cc}\t\n\r]|\p{Cs}/u.test(text),
    "must not contain control characters other than tabs and line breaks",
  );

const user = z.object({ id, handle: z.string() });
const delivery = z.enum(["pushed", "pulled"]);
const post = z.object({
  id,
  author: user,
  text: z.string(),
  mentions: z.array(user),
  createdAt: z.iso.datetime(),
  delivery: delivery.describe("Pushed to each follower's timeline, or pulled from the author by each read"),
  likes: z.int(),
  liked: z.boolean(),
});
const profile = user.extend({
  followers: z.int(),
  following: z.int(),
  followed: z.boolean(),
  muted: z.boolean(),
  blocked: z.boolean(),
  delivery: delivery.describe("That of their next post"),
});

const span = paging(id).extend({
  since: id.optional().describe("Only the posts that are newer than the one with this ID"),
});

export type Post = z.output<typeof post>;
export type Span = z.output<typeof span>;

const onePost = { path: "/posts/:id", access: "user", params: z.object({ id }) } as const;
const oneUser = { access: "user", params: z.object({ userId: id }) } as const;
const pulledUser = { ...oneUser, path: "/operator/pulled/:userId", access: "operator" } as const;
const timeline = { method: "get", access: "user", query: span, response: page(post) } as const;
const userList = { method: "get", access: "user", query: paging(id), response: page(user) } as const;

/** A tie from me to another user. Making it again, or ending one that is not there, changes nothing. */
const tie = (path: string, verb: string, list: string) => ({
  add: route({ ...oneUser, method: "put", path: `${path}/:userId`, summary: `${verb} a user` }),
  remove: route({
    ...oneUser,
    method: "delete",
    path: `${path}/:userId`,
    summary: `Un${verb.toLowerCase()} a user`,
  }),
  list: route({ ...userList, path, summary: list }),
});

export const api = {
  home: route({ ...timeline, path: "/home", summary: "My posts and those of whom I follow, newest first" }),
  postsOf: route({ ...timeline, ...oneUser, path: "/users/:userId/posts", summary: "A user's posts" }),
  mentions: route({ ...timeline, path: "/mentions", summary: "The posts that mention me" }),

  createPost: route({
    method: "post",
    path: "/posts",
    summary: "Post",
    access: "user",
    idempotent: true,
    body: z.strictObject({ text }),
    status: 201,
    response: post,
  }),
  getPost: route({ ...onePost, method: "get", summary: "Show a post", response: post }),
  deletePost: route({ ...onePost, method: "delete", summary: "Delete a post of mine" }),
  like: route({ ...onePost, method: "put", path: "/posts/:id/like", summary: "Like a post" }),
  unlike: route({ ...onePost, method: "delete", path: "/posts/:id/like", summary: "Take back a like" }),

  getProfile: route({
    ...oneUser,
    method: "get",
    path: "/users/:userId",
    summary: "Show a user's counts, and my ties to them",
    response: profile,
  }),
  follows: tie("/following", "Follow", "List whom I follow"),
  mutes: tie("/mutes", "Mute", "List whom I have muted"),
  blocks: tie("/blocks", "Block", "List whom I have blocked"),
  followers: route({ ...userList, path: "/followers", summary: "List who follows me" }),
  alwaysPull: route({
    ...pulledUser,
    method: "put",
    summary: "Pull a user's posts, however few follow them",
  }),
  pullIfFamous: route({ ...pulledUser, method: "delete", summary: "Leave that to the threshold again" }),
  importFollows: route({
    method: "post",
    path: "/operator/follows",
    summary: "Add follows, each [follower, followee]. Those that a block or the limit forbids are counted",
    access: "operator",
    body: z.strictObject({
      pairs: z.array(z.tuple([id, id])).max(MAX_FOLLOWS_AT_ONCE, "must be at most 1,000"),
    }),
    response: z.object({ refused: z.int() }),
  }),
};

const fanout = z.object({
  postId: id,
  authorId: id,
  after: id.optional().describe("The followers up to this one have it already"),
});

export type Fanout = z.output<typeof fanout>;
export const fanoutsTopic: Topic<Fanout> = { name: "feed.fanouts", schema: fanout };

/** Keyed by `userId`. None is sent to the author, or across a mute or a block. */
const mention = z.object({ userId: id, postId: id, author: user, text: z.string() });

export const mentionsTopic: Topic<z.output<typeof mention>> = { name: "feed.mentions", schema: mention };
