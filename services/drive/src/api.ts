// The contract of the drive: its routes, and the topic on which sharing is announced.
import { id, page, paging, routesOf, type Topic, text } from "@casebook/platform/api";
import { z } from "zod";
import { faultOfPath } from "./path-rules.ts";

const route = routesOf("drive");

/** The namespace that a client uses unless it is told another. */
export const HOME = "home";

export const MAX_BLOCK_BYTES = 4 * 2 ** 20;
export const MAX_UPLOAD_BYTES = 16 * 2 ** 20;
/** In one call. For blocks it is the limit of a file too. */
export const MAX_CHANGES = 1000;
export const MAX_HASHES = 2000;
export const MAX_BLOCKS = 500_000;

const path = z.string().refine((value) => !faultOfPath(value), {
  error: ({ input }) => faultOfPath(String(input)),
});

const whole = (max: number, min = 0) => {
  const rule = `must be a whole number from ${min} to ${max}`;
  return z.number(rule).int(rule).min(min, rule).max(max, rule);
};
const numeral = (max: number, min = 0) => z.coerce.number<number>("must be a number").pipe(whole(max, min));
const upTo = <Item extends z.ZodType>(max: number, item: Item) =>
  z.array(item).max(max, `must be at most ${max}`);

const LAST = Number.MAX_SAFE_INTEGER;
const time = z.iso.datetime("must be a time such as 2030-01-31T12:00:00Z");
const modifiedAt = time.refine((value) => value >= "1970", "must not be before 1970");
const hash = z.string().regex(/^[\da-f]{64}$/, "must be a SHA-256 in lower-case hexadecimal");
const cursor = z.string().regex(/^\d{1,15}\.\d{1,15}\.[\da-f]{16}$/, "is not a cursor");
const deviceId = z.uuid("must be a UUID");
const role = z.enum(["reader", "writer"]);

const chunking = z.strictObject({
  method: z.enum(["content", "fixed"]),
  blockBytes: whole(MAX_BLOCK_BYTES / 4, 4096).describe("The average, if they are cut by content"),
});
const namespace = z.object({
  id,
  name: z.string(),
  owner: z.object({ id, handle: z.string() }),
  role: z.enum(["owner", ...role.options]),
  chunking,
  usedBytes: z
    .int()
    .optional()
    .describe("For the owner only: the sizes of their present files, in all their namespaces"),
  quotaBytes: z.int(),
});
const member = z.object({ userId: id, handle: z.string(), role });
const device = z.object({ id: deviceId, name: z.string(), seenAt: time });

const version = z.object({
  version: z.int().describe("Its place in the namespace's journal"),
  path: z.string(),
  kind: z.enum(["file", "folder", "deleted"]),
  size: z.int(),
  hash: z.string().describe("The SHA-256 of a file's packed list of blocks. Empty for what is not a file"),
  executable: z.boolean(),
  modifiedAt: z.string(),
  createdAt: z.string(),
  userId: z.string(),
  deviceId: z.string().nullable(),
});
const block = z.object({ hash, size: z.int() });

/** A run `[from, count]` of the source's blocks, or other blocks in base64: 32 bytes of hash and 4 of size for each. */
const pieces = z.array(
  z.union(
    [
      z.tuple([whole(MAX_BLOCKS), whole(MAX_BLOCKS)]),
      z
        .string()
        .refine((text) => text.length % 48 === 0 && !/[^A-Za-z\d+/]/.test(text), "is not a packed list"),
    ],
    "must be [from, count], or a packed list of blocks in base64",
  ),
);

/** The version that the change was made to, or 0 if the path held nothing. */
const base = whole(LAST);
const change = z.discriminatedUnion(
  "kind",
  [
    z.strictObject({
      kind: z.literal("file"),
      path,
      base,
      source: whole(LAST, 1).optional(),
      blocks: pieces,
      executable: z.boolean().default(false),
      modifiedAt: modifiedAt.optional(),
    }),
    z.strictObject({ kind: z.enum(["folder", "deleted"]), path, base }),
  ],
  "must be file, folder or deleted",
);

const commit = z.strictObject({
  changes: z.array(change).min(1, "must not be empty").max(MAX_CHANGES),
  cursor: cursor.optional(),
  deviceId: deviceId.optional(),
});

/** Zod parses every item of an array before it checks the length, and a commit's body has room for millions. */
function countFirst(body: z.input<typeof commit>, context: z.RefinementCtx) {
  const { changes } = Object(body);
  if (!Array.isArray(changes)) return body;
  const refuse = (message: string) => context.addIssue({ code: "custom", path: ["changes"], message });
  if (changes.length > MAX_CHANGES) refuse(`must be at most ${MAX_CHANGES}`);
  else if (
    changes.reduce((sum, one) => sum + (Array.isArray(one?.blocks) ? one.blocks.length : 0), 0) > MAX_BLOCKS
  )
    refuse(`must have at most ${MAX_BLOCKS} pieces in all`);
  return body;
}

const upload = version.extend({
  blockCount: z.int(),
  newBytes: z.int().describe("In blocks that the namespace did not have"),
  blocks: z.array(block.extend({ isNew: z.boolean() })).describe("In order, up to the first 10,000"),
});

export type Chunking = z.output<typeof chunking>;
export type Namespace = z.output<typeof namespace>;
export type Role = Namespace["role"];
export type Version = z.output<typeof version>;
export type Change = z.output<typeof change>;
export type Upload = z.output<typeof upload>;

const mine = { access: "user", params: z.object({ id }) } as const;
const oneVersion = { access: "user", params: z.object({ id, version: numeral(LAST, 1) }) } as const;
const number = z.string().regex(/^\d{1,15}$/, "is not a cursor");

export const api = {
  createNamespace: route({
    method: "post",
    path: "/namespaces",
    summary: "Make a namespace. The answer is 200, not 201, if you already have one of this name",
    access: "user",
    body: z.strictObject({
      name: text(100).refine((name) => !name.includes("/"), "must not contain a slash"),
      chunking: chunking.optional(),
    }),
    status: 201,
    response: namespace,
  }),
  listNamespaces: route({
    method: "get",
    path: "/namespaces",
    summary: "List my namespaces, and those shared with me",
    access: "user",
    query: paging(id),
    response: page(namespace),
  }),
  getNamespace: route({
    ...mine,
    method: "get",
    path: "/namespaces/:id",
    summary: "Show a namespace",
    response: namespace,
  }),
  share: route({
    ...mine,
    method: "post",
    path: "/namespaces/:id/members",
    summary: "Share my namespace with a user, or change their role",
    body: z.strictObject({ handle: text(40), role }),
    response: member,
  }),
  listMembers: route({
    ...mine,
    method: "get",
    path: "/namespaces/:id/members",
    summary: "List those with whom a namespace is shared",
    query: paging(id),
    response: page(member),
  }),
  unshare: route({
    method: "delete",
    path: "/namespaces/:id/members/:userId",
    summary: "Stop sharing my namespace with a user, or leave someone else's",
    access: "user",
    params: z.object({ id, userId: id }),
  }),
  setQuota: route({
    method: "put",
    path: "/operator/quotas/:id",
    summary: "Set a user's quota",
    access: "operator",
    params: z.object({ id }),
    body: z.strictObject({ bytes: whole(10 ** 15) }),
  }),
  registerDevice: route({
    method: "put",
    path: "/devices/:id",
    summary: "Name a synced folder, under an ID of its own choice",
    access: "user",
    params: z.object({ id: deviceId }),
    body: z.strictObject({ name: text(200) }),
  }),
  listDevices: route({
    method: "get",
    path: "/devices",
    summary: "List my synced folders",
    access: "user",
    query: paging(deviceId),
    response: page(device),
  }),

  listFiles: route({
    ...mine,
    method: "get",
    path: "/namespaces/:id/files",
    summary: "List the files and folders by path: all, or those anywhere below a folder",
    query: paging(path).extend({
      folder: path.optional(),
      deleted: z.stringbool("must be true or false").default(false).describe("Also what was deleted"),
    }),
    response: page(version),
  }),
  deleteFile: route({
    ...mine,
    method: "delete",
    path: "/namespaces/:id/files",
    summary: "Delete a file, or an empty folder. Its versions stay",
    query: z.object({ path, base: numeral(LAST, 1) }),
  }),
  upload: route({
    ...mine,
    method: "put",
    path: "/namespaces/:id/content",
    summary: "Upload a whole file. To replace one, give its version as base",
    query: z.object({ path, base: numeral(LAST).default(0) }),
    bytes: "in",
    status: 201,
    response: upload,
  }),
  download: route({
    ...mine,
    method: "get",
    path: "/namespaces/:id/content",
    summary: "Download a file, or one Range of it, as an attachment",
    query: z.object({ path, version: numeral(LAST, 1).optional() }),
    bytes: "out",
  }),
  listVersions: route({
    ...mine,
    method: "get",
    path: "/namespaces/:id/versions",
    summary: "List a path's versions, newest first",
    query: paging(number).extend({ path }),
    response: page(version),
  }),
  listBlocks: route({
    ...oneVersion,
    method: "get",
    path: "/namespaces/:id/versions/:version/blocks",
    summary: "List a version's blocks, in order",
    query: paging(number),
    response: page(block),
  }),
  restore: route({
    ...oneVersion,
    method: "post",
    path: "/namespaces/:id/versions/:version/restore",
    summary: "Make an old version the newest again",
    status: 201,
    response: version,
  }),

  findMissing: route({
    ...mine,
    method: "post",
    path: "/namespaces/:id/blocks/missing",
    summary: "Which of these blocks does the namespace lack? The others are kept for a commit",
    body: z.strictObject({ hashes: upTo(MAX_HASHES, hash) }),
    maxBodyKb: 256,
    response: z.object({ missing: z.array(z.int()).describe("Places in hashes") }),
  }),
  putBlocks: route({
    ...mine,
    method: "post",
    path: "/namespaces/:id/blocks",
    summary: "Store blocks, each sent as 32 bytes of SHA-256, 4 of size (big-endian), and its bytes",
    bytes: "in",
  }),
  readBlocks: route({
    ...mine,
    method: "post",
    path: "/namespaces/:id/blocks/read",
    summary: "Fetch blocks, in the form in which they are sent. Those that cannot be had are left out",
    body: z.strictObject({ hashes: upTo(MAX_HASHES, hash) }),
    maxBodyKb: 256,
    bytes: "out",
  }),
  commit: route({
    ...mine,
    method: "post",
    path: "/namespaces/:id/commits",
    summary: "Make all of these changes, or none: 409 if a base is stale, 422 if a block is missing",
    body: z.preprocess(countFirst, commit),
    maxBodyKb: 32 * 1024,
    status: 201,
    response: z.object({
      versions: z.array(z.int()).describe("One for each change"),
      createdAt: time,
      cursor: cursor.describe("Replaces the one that was sent"),
    }),
  }),
  readLists: route({
    ...mine,
    method: "post",
    path: "/namespaces/:id/lists",
    summary: "Fetch versions' lists of blocks, each in terms of a source that the caller has",
    body: z.strictObject({
      versions: upTo(
        MAX_CHANGES,
        z.strictObject({ version: whole(LAST, 1), source: whole(LAST, 1).optional() }),
      ),
    }),
    response: z.object({ lists: z.array(pieces.nullable().describe("Null if the version is gone")) }),
  }),
  changes: route({
    ...mine,
    method: "get",
    path: "/namespaces/:id/changes",
    summary: "The newest version of each path that changed after the cursor. 410 if the cursor is unknown",
    query: paging(cursor).extend({
      wait: numeral(25).default(0).describe("Seconds to wait if there is nothing yet"),
    }),
    response: page(version).extend({ cursor }),
  }),
};

const share = z.object({
  namespaceId: id,
  name: z.string(),
  ownerId: id,
  ownerHandle: z.string(),
  userId: id.describe("With whom it is shared"),
  role,
});

export type Share = z.output<typeof share>;
/** A namespace was shared with a user, or their role changed. Keyed by that user. */
export const sharesTopic: Topic<Share> = { name: "drive.shares", schema: share };
