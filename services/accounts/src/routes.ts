// HTTP in, HTTP out.
import { invalid, Problem } from "@casebook/platform/api";
import type { Db } from "@casebook/platform/db";
import type { Caller } from "@casebook/platform/identity";
import { type Forwarding, handle, type Instances } from "@casebook/platform/service";
import { api, OPERATOR_HANDLE, SIGN_IN_PAGE } from "./api.ts";
import type { Availability } from "./availability.ts";
import type { LimitChecks } from "./check-limits.ts";
import type { Devices } from "./devices.ts";
import type { Keys } from "./keys.ts";
import { normalizePhone } from "./phones.ts";
import { createSignInCode, spendSignInCode } from "./sign-in-links.ts";
import type { Users } from "./users.ts";

interface Parts {
  users: Users;
  devices: Devices;
  keys: Keys;
  availability: Availability;
  charge: LimitChecks;
  db: Db;
  forwarding: Forwarding;
  instances: Instances;
}

/** Whatever its rules say, a key cannot run the account: it could make itself a key with other rules. */
function inPerson(caller: Caller): Caller {
  if (caller.keyId) throw new Problem(403, "An API key may not do this: sign in.");
  return caller;
}

export const routes = ({ users, devices, keys, availability, charge, db, forwarding, instances }: Parts) => [
  handle(api.signUp, async ({ body, req, res }) => {
    const phone = body.phone && normalizePhone(body.phone, body.country);
    if (phone) await charge("phone", req, res);
    return devices.signIn(await users.signUp(body.handle, body.password, phone), body.device, {
      watched: true,
    });
  }),

  handle(api.signIn, async ({ body, req }) => {
    const user = await users.signIn(body.handle, body.password, forwarding.clientAddress(req));
    return devices.signIn(user, body.device, { watched: true });
  }),

  handle(api.availability, async ({ query: { handle, phone, country }, req, res }) => {
    if (!handle === !phone) throw invalid("handle", "or phone is required, and only one of them");
    const name = handle ?? normalizePhone(phone ?? "", country);
    await charge(handle ? "handle" : "phone", req, res);
    const { available, by } = await (handle ? users.checkHandle(name) : availability.check(name));
    res.setHeader("server-timing", `cache;desc=${by}`);
    return { available };
  }),

  handle(api.me, ({ caller }) => users.byId(caller.userId)),
  handle(api.findUser, async ({ params, req, res }) => {
    await charge("handle", req, res);
    return users.byHandle(params.handle);
  }),
  handle(api.setPhone, async ({ caller, body, req, res }) => {
    const [{ userId }, phone] = [inPerson(caller), normalizePhone(body.phone, body.country)];
    await charge("phone", req, res);
    await users.setPhone(userId, phone);
    return { phone };
  }),
  handle(api.removePhone, ({ caller }) => users.setPhone(inPerson(caller).userId, undefined)),

  handle(api.signOut, ({ caller }) => devices.signOut(inPerson(caller).userId, caller.deviceId)),
  handle(api.listDevices, ({ caller, query }) => devices.list(inPerson(caller), query)),
  handle(api.removeDevice, ({ caller, params }) => devices.signOut(inPerson(caller).userId, params.id)),

  handle(api.createKey, ({ caller, body }) => keys.create(inPerson(caller).userId, body)),
  handle(api.listKeys, ({ caller, query }) => keys.list(inPerson(caller).userId, query)),
  handle(api.deleteKey, ({ caller, params }) => keys.delete(inPerson(caller).userId, params.id)),

  handle(api.issueToken, async ({ body }) =>
    devices.signIn(await users.findOrCreate(body.handle), body.device, { operator: body.operator }),
  ),

  handle(api.createUsers, async ({ body }) => ({ items: await users.findOrCreateAll(body.handles) })),

  handle(api.createSignInLink, async () => ({
    path: api.useSignInLink.path.replace(":code", await createSignInCode(db)),
  })),

  handle(api.useSignInLink, async ({ params, req, res }) => {
    // A link checker's HEAD must not use up the one chance.
    if (req.method === "HEAD") throw new Problem(404, "A sign-in link answers only GET.");
    if (
      req.accepts("json", "html") === "html" &&
      instances.alive.some(({ service }) => service === "console")
    ) {
      res.status(303).location(`${SIGN_IN_PAGE}#${encodeURIComponent(params.code)}`);
      return Buffer.alloc(0);
    }
    await spendSignInCode(db, params.code);
    return devices.signIn(await users.findOrCreate(OPERATOR_HANDLE), "sign-in link", { operator: true });
  }),
];
