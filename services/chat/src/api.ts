// The contract of chat: its routes, the frames on its socket, and the topic that tells of missed messages.
import { id, page, paging, routesOf, type Topic, text } from "@casebook/platform/api";
import { z } from "zod";

const route = routesOf("chat");

const MAX_TEXT_LENGTH = 4000;
const SEQ_RULE = "must be a message's number";
const WAIT_RULE = "must be a number of seconds from 0 to 25";

const seq = z.int(SEQ_RULE).min(1, SEQ_RULE).max(2e9, SEQ_RULE);
const time = z.iso.datetime();
const clientId = z.string().regex(/^[!-~]{1,64}$/, "must be 1 to 64 printable ASCII characters");
const userIds = z.array(id).min(1, "must name someone").max(1000, "must name at most 1,000 users at a time");
const cursorLike = (pattern: RegExp) => z.string().regex(pattern, "must be one that this route gave out");

/** Kept as it was typed, with its spaces and line breaks. */
const messageText = z
  .string()
  .max(MAX_TEXT_LENGTH, `must be at most ${MAX_TEXT_LENGTH} characters`)
  .regex(/\S/, "must not be empty")
  .refine((value) => !/[^\P{Cc}\t\n\r]|\p{Cs}/u.test(value), "must not contain control characters");

/** `version` counts every entry of a conversation's log, and `seq` only its messages. Neither has gaps. */
const logged = { conversationId: id, version: z.int(), userId: id.describe("Who did it"), at: time };
const erasable = z.string().optional().describe("Absent once the message is deleted");
const positions = { delivered: z.int(), read: z.int() };

/** What devices sync. */
const entry = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message"), ...logged, seq: z.int(), clientId, text: erasable }),
  z.object({
    type: z.literal("edit"),
    ...logged,
    seq: z.int(),
    clientId: clientId.optional(),
    text: erasable,
  }),
  z.object({ type: z.literal("delete"), ...logged, seq: z.int() }),
  z.object({ type: z.literal(["join", "leave"]), ...logged, members: z.array(id) }),
  z.object({ type: z.literal("receipt"), conversationId: id, userId: id, ...positions }),
]);

const message = z.object({
  conversationId: id,
  seq: z.int(),
  userId: id,
  clientId,
  text: z.string().nullable().describe("Null once it is deleted"),
  edited: z.boolean(),
  at: time,
});
const conversation = z.object({
  id,
  title: z.string().nullable(),
  ownerId: id.nullable().describe("Null in a one-to-one conversation"),
  otherId: id.nullable().describe("The other user in a one-to-one conversation"),
  size: z.int(),
  seq: z.int().describe("Of the last message"),
  read: z.int(),
  unread: z.int().describe("Leaves out deleted messages and one's own, and stops at 10,000"),
  activeAt: time,
});
const member = z.object({
  id,
  handle: z.string(),
  ...positions,
  online: z.boolean(),
  lastSeenAt: time.nullable(),
});

export type Entry = z.output<typeof entry>;
export type Message = z.output<typeof message>;
export type Summary = z.output<typeof conversation>;
export type Member = z.output<typeof member>;

/** Left out, it is the very beginning. `now` skips everything so far. */
export const syncCursor = cursorLike(/^(now|\d{1,15}(_\d{1,19}-\d{1,9}){0,250})$/);

const one = { access: "user", params: z.object({ id }) } as const;
const oneMessage = {
  path: "/conversations/:id/messages/:seq",
  access: "user",
  params: z.object({ id, seq: z.coerce.number<number>(SEQ_RULE).pipe(seq) }),
} as const;
const newMessage = { clientId, text: messageText };
const newText = { clientId: clientId.optional(), text: messageText };
const sent = z.object({ seq: z.int() });

export const api = {
  createConversation: route({
    method: "post",
    path: "/conversations",
    summary: "Start a group. With one other member and no title, open the one-to-one conversation",
    access: "user",
    idempotent: true,
    body: z.strictObject({ members: userIds, title: text(100).optional() }),
    status: 201,
    response: conversation,
  }),
  listConversations: route({
    method: "get",
    path: "/conversations",
    summary: "List my conversations with their unread counts, the most recently active first",
    access: "user",
    query: paging(cursorLike(/^\d{1,13}_\d{1,19}$/)),
    response: page(conversation),
  }),
  getConversation: route({
    ...one,
    method: "get",
    path: "/conversations/:id",
    summary: "Show a conversation",
    response: conversation,
  }),
  listMembers: route({
    ...one,
    method: "get",
    path: "/conversations/:id/members",
    summary: "List the members, with their presence and how far each has read",
    query: paging(id),
    response: page(member),
  }),
  addMembers: route({
    ...one,
    method: "post",
    path: "/conversations/:id/members",
    summary: "Add users to a group",
    body: z.strictObject({ members: userIds }),
  }),
  removeMember: route({
    method: "delete",
    path: "/conversations/:id/members/:userId",
    summary: "Leave a group, or remove a member from one that I started",
    access: "user",
    params: z.object({ id, userId: id }),
  }),
  sendMessage: route({
    ...one,
    method: "post",
    path: "/conversations/:id/messages",
    summary: "Send a message. A clientId that I have used here before gets its first result",
    body: z.strictObject(newMessage),
    status: 201,
    response: sent,
  }),
  listMessages: route({
    ...one,
    method: "get",
    path: "/conversations/:id/messages",
    summary: "Page through the history",
    query: paging(cursorLike(/^\d{1,10}$/)).extend({ order: z.enum(["newest", "oldest"]).default("newest") }),
    response: page(message),
  }),
  editMessage: route({
    ...oneMessage,
    method: "patch",
    summary: "Edit my message",
    body: z.strictObject(newText),
    response: sent,
  }),
  deleteMessage: route({ ...oneMessage, method: "delete", summary: "Delete my message, and erase its text" }),
  mark: route({
    method: "put",
    path: "/conversations/:id/receipts/:type",
    summary: "Mark the messages up to seq as delivered or read. Neither mark moves back",
    access: "user",
    params: z.object({ id, type: z.enum(["delivered", "read"]) }),
    body: z.strictObject({ seq }),
  }),
  search: route({
    method: "get",
    path: "/search",
    summary: "Find the messages in my conversations that hold every word of q, newest first",
    access: "user",
    query: paging(cursorLike(/^\d{1,13}_\d{1,19}_\d{1,10}$/)).extend({
      q: text(200),
      conversationId: id.optional(),
    }),
    response: page(message),
  }),
  sync: route({
    method: "get",
    path: "/sync",
    summary: "Read what has happened since a cursor. With wait, hold the request until something has",
    access: "user",
    query: paging(syncCursor).extend({
      wait: z.coerce.number<number>(WAIT_RULE).min(0, WAIT_RULE).max(25, WAIT_RULE).default(0),
    }),
    response: page(entry).extend({ cursor: z.string().describe("Where to go on from, even at the end") }),
  }),
};

export const SOCKET_PATH = "/api/chat/socket";
export const SUBPROTOCOL = "chat.v1";
export const MAX_FRAME_BYTES = 64 * 1024;

/** The answer to a frame carries the same `ref`. */
export const referenced = z.object({ ref: z.int().optional() });
const about = { ...referenced.shape, conversationId: id };

/** A frame from a client holds one request. */
export const request = z.discriminatedUnion(
  "type",
  [
    z.strictObject({ type: z.literal("send"), ...about, ...newMessage }),
    z.strictObject({ type: z.literal("edit"), ...about, seq, ...newText }),
    z.strictObject({ type: z.literal(["delete", "delivered", "read"]), ...about, seq }),
    z.strictObject({ type: z.literal("typing"), ...about }),
    z.strictObject({ type: z.literal("watch"), ...about }),
    z.strictObject({ type: z.literal("ping"), ...referenced.shape }),
  ],
  "must be send, edit, delete, delivered, read, typing, watch or ping",
);

export type Request = z.output<typeof request>;

/** These are true only for the moment, and are never stored. */
export type Signal =
  | { type: "typing"; conversationId: string; userId: string }
  | { type: "presence"; conversationId: string; online: string[] };

/** A frame from the server holds an array of these. */
export type Notice =
  | { type: "entries"; items: Entry[]; cursor: string; more: boolean }
  | { type: "ack"; ref?: number; seq?: number }
  | { type: "error"; ref?: number; status: number; detail: string }
  | Signal;

/** Messages that were sent while these members were away. The key is the conversation. Two events may overlap. */
const missed = z.object({
  conversationId: id,
  recipientIds: z.array(id),
  count: z.int().describe("Of the messages. The other fields are of the last one"),
  seq: z.int(),
  senderId: id,
  preview: z.string(),
});

export type Missed = z.output<typeof missed>;
export const missedTopic: Topic<Missed> = { name: "chat.missed", schema: missed };
