// The contract of accounts: users, the devices they are signed in on, and their API keys.
import { accessRule, id, page, paging, routesOf, type Topic, text } from "@casebook/platform/api";
import { z } from "zod";

const route = routesOf("accounts");

/** ASCII only, so that no two handles look alike and case folds the same way everywhere. */
const handle = z
  .string()
  .regex(/^\w[\w.-]{0,39}$/, "must be 1 to 40 letters, digits, dots, dashes or underscores");
const password = z.string().max(1024, "must be at most 1024 characters");
/** As people write it. Without a leading +, it needs a country. */
const phone = text(40);
const country = text(2).optional();
const deviceName = text(100).default("unnamed");

const user = z.object({ id, handle: z.string() });
const session = z.object({ user, token: z.string() });
const device = z.object({ id, name: z.string(), signedInAt: z.iso.datetime(), current: z.boolean() });

const rules = z
  .array(accessRule)
  .min(1, "must not be empty: what no rule allows is denied")
  .max(50, "must be at most 50");
const apiKey = z.object({ id, name: z.string(), rules: z.array(accessRule), createdAt: z.iso.datetime() });

const repeatedSignIn = z.object({ userId: id, deviceId: id, device: z.string(), at: z.iso.datetime() });

/** A sign-in with a password, within five minutes of another to the same account. Keyed by user. */
export const repeatedSignIns: Topic<z.infer<typeof repeatedSignIn>> = {
  name: "accounts.repeated-sign-ins",
  schema: repeatedSignIn,
};

export type User = z.infer<typeof user>;
export type Session = z.infer<typeof session>;

/** The user that the person who runs the stack acts as. No one can sign up under it. */
export const OPERATOR_HANDLE = "operator";

/** The console's page that takes the code of a sign-in link, after a #. */
export const SIGN_IN_PAGE = "/sign-in";

export const MAX_USERS_AT_ONCE = 1000;

export const api = {
  signUp: route({
    method: "post",
    path: "/users",
    summary: "Sign up, and sign in on this device",
    access: "public",
    body: z.strictObject({
      handle,
      password: password.min(8, "must be at least 8 characters"),
      device: deviceName,
      phone: phone.optional(),
      country,
    }),
    status: 201,
    response: session,
  }),
  signIn: route({
    method: "post",
    path: "/tokens",
    summary: "Sign in on a device",
    access: "public",
    body: z.strictObject({ handle, password, device: deviceName }),
    status: 201,
    response: session,
  }),
  signOut: route({
    method: "delete",
    path: "/tokens/current",
    summary: "Sign this device out",
    access: "user",
  }),
  me: route({
    method: "get",
    path: "/me",
    summary: "Who am I?",
    access: "user",
    response: user.extend({ phone: z.string().optional() }),
  }),
  findUser: route({
    method: "get",
    path: "/users/:handle",
    summary: "Find a user by handle, to follow them, write to them or share with them",
    access: "user",
    params: z.object({ handle }),
    response: user,
  }),
  setPhone: route({
    method: "put",
    path: "/me/phone",
    summary: "Set my phone number",
    access: "user",
    body: z.strictObject({ phone, country }),
    response: z.object({ phone: z.string() }),
  }),
  removePhone: route({
    method: "delete",
    path: "/me/phone",
    summary: "Give up my phone number",
    access: "user",
  }),
  availability: route({
    method: "get",
    path: "/availability",
    summary: "Is this handle, or this phone number, free?",
    access: "public",
    query: z.object({ handle: handle.optional(), phone: phone.optional(), country }),
    response: z.object({ available: z.boolean() }),
  }),
  listDevices: route({
    method: "get",
    path: "/devices",
    summary: "List my signed-in devices, newest first",
    access: "user",
    query: paging(id),
    response: page(device),
  }),
  removeDevice: route({
    method: "delete",
    path: "/devices/:id",
    summary: "Sign one of my devices out",
    access: "user",
    params: z.object({ id }),
  }),
  createKey: route({
    method: "post",
    path: "/keys",
    summary: "Make an API key, which is shown only now",
    access: "user",
    body: z.strictObject({ name: text(100), rules }),
    status: 201,
    response: apiKey.extend({ key: z.string() }),
  }),
  listKeys: route({
    method: "get",
    path: "/keys",
    summary: "List my API keys, newest first",
    access: "user",
    query: paging(id),
    response: page(apiKey),
  }),
  deleteKey: route({
    method: "delete",
    path: "/keys/:id",
    summary: "Delete one of my API keys",
    access: "user",
    params: z.object({ id }),
  }),
  issueToken: route({
    method: "post",
    path: "/operator/tokens",
    summary: "Sign in as any user, creating one without a password if need be",
    access: "operator",
    body: z.strictObject({ handle, device: deviceName, operator: z.boolean().default(false) }),
    status: 201,
    response: session,
  }),
  createUsers: route({
    method: "post",
    path: "/operator/users",
    summary: "Find users by handle, in order, creating those who are new without a password",
    access: "operator",
    body: z.strictObject({
      handles: z.array(handle).max(MAX_USERS_AT_ONCE, `must be at most ${MAX_USERS_AT_ONCE}`),
    }),
    response: z.object({ items: z.array(user) }),
  }),
  createSignInLink: route({
    method: "post",
    path: "/operator/sign-in-links",
    summary: "Make a link that signs in as the operator, once",
    access: "operator",
    status: 201,
    response: z.object({ path: z.string() }),
  }),
  useSignInLink: route({
    method: "get",
    path: "/sign-in-links/:code",
    summary: "Use a sign-in link. A browser is sent on to the console, which uses it",
    access: "public",
    params: z.object({ code: z.string() }),
    response: session,
  }),
};
