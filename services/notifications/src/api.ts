// The contract of the notification service: its routes, and the topic of each channel.
import { id, page, paging, routesOf, type Topic, text } from "@casebook/platform/api";
import { z } from "zod";

const route = routesOf("notifications");

/** The ways out. The inbox is not among them, as it gets everything. */
export const CHANNELS = ["email", "push", "sms"] as const;
export const MAX_SUBJECT = 200;
export const MAX_BODY = 10_000;
/** In a preference, it stands for every kind. */
export const ALL_KINDS = "all";
/** Kinds that only the service itself may send. Neither waits for quiet hours to end. */
export const URGENT_KINDS = ["sign-in", "verification"];

const channel = z.enum(CHANNELS);
const uuid = z.uuid("must be an ID").toLowerCase();
const time = z.iso.datetime();
const name = z.string().regex(/^[a-z][a-z\d-]{0,39}$/, "must be 1 to 40 small letters, digits or dashes");

const lines = z
  .string()
  .max(MAX_BODY, `must be at most ${MAX_BODY} characters`)
  .refine((value) => !/[^\P{Cc}\t\n\r]|\p{Cs}/u.test(value), "must not contain control characters");
const wording = z.strictObject({ subject: text(MAX_SUBJECT), body: lines });

const url = (protocol: RegExp, error: string) =>
  z.url({ protocol, error, normalize: true }).max(2048, "must be at most 2,048 characters");

const newMessage = z
  .strictObject({
    userId: id,
    ...wording.partial().shape,
    template: name.optional(),
    values: z.record(z.string(), z.union([lines, z.number()], "must be a text or a number")).optional(),
    kind: name
      .refine((kind) => kind !== ALL_KINDS && !URGENT_KINDS.includes(kind), "is reserved")
      .default("general"),
    url: url(/^https?$/, "must start with http:// or https://").optional(),
    channels: z.array(channel).max(CHANNELS.length, "must not repeat a channel").optional(),
    sendAt: z.iso
      .datetime({ offset: true, error: "must be a time with a zone, such as 2030-01-31T12:00:00Z" })
      .optional(),
  })
  .check(({ value: message, issues }) => {
    const blame = (field: string, why: string) =>
      issues.push({ code: "custom", input: message, path: [field], message: why });
    const isTemplated = message.template !== undefined;
    for (const field of ["subject", "body"] as const) {
      if (isTemplated && message[field] !== undefined) blame(field, "must be left out beside a template");
      if (!isTemplated && message[field] === undefined) blame(field, "is required");
    }
    if (!isTemplated && message.values) blame("values", "need a template");
  });

const state = z.enum(["queued", "waiting", "skipped", "accepted", "failed", "dead"]);
const step = z.object({
  event: z.enum([...state.options, "replayed", "dropped", "opened", "clicked"]),
  at: time,
  detail: z.string().optional(),
});
const delivery = z.object({
  id: uuid.nullable().describe("What the provider is given, the same on every try"),
  channel: z.enum(["inbox", ...CHANNELS]),
  state,
  history: z.array(step),
});

const content = z.object({ id: uuid, kind: name, ...wording.shape, url: z.string().nullable() });
const message = content.extend({
  userId: id,
  sendAt: time.describe("When it was sent, or will be"),
  deliveries: z.array(delivery).describe("Empty while it is scheduled"),
});
const inboxItem = content.extend({ seq: z.int(), sentAt: time, opened: z.boolean() });

const key = (characters: number, what: string) =>
  z.string().regex(new RegExp(`^[\\w-]{${characters}}={0,2}$`), `must be ${what} in base64url`);
/** As a browser's PushSubscription writes itself. */
const subscription = z.object({
  endpoint: url(/^https$/, "must start with https://"),
  keys: z.object({ p256dh: key(87, "65 bytes"), auth: key(22, "16 bytes") }),
});
const email = z.string().trim().toLowerCase().pipe(z.email("must be an email address").max(254));
const phone = z
  .string()
  .overwrite((number) => number.normalize("NFKC").replace(/\(0\)|[\s().\p{Pd}]/gu, ""))
  .regex(/^\+[1-9]\d{6,14}$/, "must be a number that starts with + and its country's code");

const newContact = z.discriminatedUnion(
  "channel",
  [
    z.strictObject({ channel: z.literal("email"), address: email }),
    z.strictObject({ channel: z.literal("sms"), address: phone }),
    z.strictObject({ channel: z.literal("push"), subscription }),
  ],
  "must be one of email, push, sms",
);
const contact = z.object({ id, channel, address: z.string(), verified: z.boolean() });

const clockTime = z.iso.time({ precision: -1, error: "must be a time such as 22:00" });
const quietHours = z
  .strictObject({ from: clockTime, until: clockTime, timeZone: text(64) })
  .refine(({ from, until }) => from !== until, { path: ["until"], error: "must differ from the start" });
const optOut = z.object({ channel, kind: name });
const preferences = z.object({ off: z.array(optOut), quietHours: quietHours.nullable() });

const template = wording.extend({ name });
const deadLetter = z.object({ id: uuid, messageId: uuid, userId: id, channel, history: z.array(step) });

const fault = z.strictObject({
  address: text(2048),
  failureRate: z.number().min(0, "must be from 0 to 1").max(1, "must be from 0 to 1"),
  permanent: z.boolean().default(false).describe("A bounce, a dead subscription or an invalid number"),
  retryAfterSeconds: z.int().min(0).max(86_400).nullable().default(null),
});
const received = z.object({
  id,
  channel,
  address: z.string(),
  deliveryId: z.string(),
  subject: z.string(),
  text: z.string(),
  raw: z.string().describe("The mail as it came, the decrypted payload, or the form"),
  at: time,
});

export type Channel = z.output<typeof channel>;
export type Wording = z.output<typeof wording>;
export type NewMessage = z.output<typeof newMessage>;
export type Message = z.output<typeof message>;
export type Delivery = z.output<typeof delivery>;
export type Step = z.output<typeof step>;
export type Subscription = z.output<typeof subscription>;
export type NewContact = z.output<typeof newContact>;
export type Contact = z.output<typeof contact>;
export type QuietHours = z.output<typeof quietHours>;
export type OptOut = z.output<typeof optOut>;
export type Fault = z.output<typeof fault>;

const oneMessage = { path: "/messages/:id", access: "user", params: z.object({ id: uuid }) } as const;
const oneContact = { path: "/contacts/:id", access: "user", params: z.object({ id }) } as const;
const oneTemplate = { path: "/templates/:name", access: "operator", params: z.object({ name }) } as const;
const oneSender = { path: "/senders/:userId", access: "operator", params: z.object({ userId: id }) } as const;
/** All of them, a channel's, or those named. */
const someDead = {
  method: "post",
  access: "operator",
  body: z.strictObject({
    channel: channel.optional(),
    ids: z.array(uuid).max(1000, "must be at most 1,000").optional(),
  }),
  response: z.object({ count: z.int() }),
} as const;
/** What a link in a message leads to. Its token is all the authority that it needs. */
const linked = { access: "public", bytes: "out", query: z.object({ token: z.string().max(200) }) } as const;

export const api = {
  send: route({
    method: "post",
    path: "/messages",
    summary: "Notify a user, now or at sendAt. For the operator, and for API keys",
    access: "user",
    idempotent: true,
    body: newMessage,
    status: 201,
    response: z.object({ id: uuid }),
  }),
  getMessage: route({
    ...oneMessage,
    method: "get",
    summary: "Show a message and its deliveries",
    response: message,
  }),
  cancel: route({ ...oneMessage, method: "delete", summary: "Cancel a message that is still scheduled" }),
  allowSender: route({ ...oneSender, method: "put", summary: "Let a user's API keys notify anyone" }),
  removeSender: route({
    ...oneSender,
    method: "delete",
    summary: "Let a user's API keys notify only that user",
  }),

  inbox: route({
    method: "get",
    path: "/inbox",
    summary: "List my notifications, newest first",
    access: "user",
    query: paging(id),
    response: page(inboxItem),
  }),
  mark: route({
    method: "put",
    path: "/inbox/:id/:event",
    summary: "Mark a notification as opened, or as clicked",
    access: "user",
    params: z.object({ id: uuid, event: z.enum(["opened", "clicked"]) }),
  }),

  channels: route({
    method: "get",
    path: "/channels",
    summary: "Show which channels are in the sandbox, and the key that a browser subscribes with",
    access: "user",
    response: z.object({ sandboxed: z.array(channel), applicationServerKey: z.string() }),
  }),
  addContact: route({
    method: "post",
    path: "/contacts",
    summary: "Add an address, and be sent a code there. Add it again for a new code",
    access: "user",
    body: newContact,
    status: 201,
    response: contact,
  }),
  listContacts: route({
    method: "get",
    path: "/contacts",
    summary: "List my addresses",
    access: "user",
    response: page(contact),
  }),
  verifyContact: route({
    ...oneContact,
    method: "post",
    path: "/contacts/:id/verify",
    summary: "Prove an address with its code",
    body: z.strictObject({
      code: z
        .string()
        .trim()
        .regex(/^\d{6}$/, "must be 6 digits"),
    }),
  }),
  removeContact: route({ ...oneContact, method: "delete", summary: "Remove an address" }),

  preferences: route({
    method: "get",
    path: "/preferences",
    summary: "Show what I have turned off, and my quiet hours",
    access: "user",
    response: preferences,
  }),
  setPreference: route({
    method: "put",
    path: "/preferences/:channel/:kind",
    summary: `Turn a kind on or off for a channel. The kind "${ALL_KINDS}" is the channel's main switch`,
    access: "user",
    params: optOut,
    body: z.strictObject({ on: z.boolean() }),
  }),
  setQuietHours: route({
    method: "put",
    path: "/quiet-hours",
    summary: "Have email, push and SMS wait during these hours",
    access: "user",
    body: quietHours,
  }),
  endQuietHours: route({
    method: "delete",
    path: "/quiet-hours",
    summary: "Have no quiet hours",
    access: "user",
  }),

  opened: route({
    ...linked,
    method: "get",
    path: "/opened",
    summary: "The image that shows a message was opened",
  }),
  clicked: route({ ...linked, method: "get", path: "/clicked", summary: "Go on to a message's URL" }),
  askToUnsubscribe: route({
    ...linked,
    method: "get",
    path: "/unsubscribe",
    summary: "A page that asks first",
  }),
  unsubscribe: route({
    ...linked,
    method: "post",
    path: "/unsubscribe",
    summary: "Unsubscribe in one click",
  }),

  listTemplates: route({
    method: "get",
    path: "/templates",
    summary: "List the templates, by name",
    access: "operator",
    query: paging(name),
    response: page(template),
  }),
  putTemplate: route({
    ...oneTemplate,
    method: "put",
    summary: "Write a template, with {{names}} for values",
    body: wording,
  }),
  deleteTemplate: route({
    ...oneTemplate,
    method: "delete",
    summary: "Delete a template, or restore a built-in one",
  }),

  deadLetters: route({
    method: "get",
    path: "/dead-letters",
    summary: "List the deliveries that ran out of tries, oldest first",
    access: "operator",
    query: paging(uuid),
    response: page(deadLetter),
  }),
  replay: route({ ...someDead, path: "/dead-letters/replay", summary: "Try dead letters again" }),
  drop: route({ ...someDead, path: "/dead-letters/drop", summary: "Give dead letters up" }),

  sandbox: route({
    method: "get",
    path: "/sandbox",
    summary: "List what the sandboxes have received for me, newest first. The operator may name a user",
    access: "user",
    query: paging(id).extend({ userId: id.optional() }),
    response: page(received),
  }),
  newDevice: route({
    method: "post",
    path: "/sandbox/devices",
    summary: "Get a push subscription from the sandbox, as a browser would from its push service",
    access: "user",
    status: 201,
    response: subscription,
  }),
  setFault: route({
    method: "put",
    path: "/sandbox/faults",
    summary: "Make the sandbox fail a share of the calls for an address. A rate of 0 mends it",
    access: "operator",
    body: fault,
  }),
};

const news = z.object({ deliveries: z.int().describe("How many have just been queued") });

/** It tells a channel's workers that there is work. The work itself is in Postgres. */
export const topicOf = (channel: Channel): Topic<z.output<typeof news>> => ({
  name: `notifications.${channel}`,
  schema: news,
});
