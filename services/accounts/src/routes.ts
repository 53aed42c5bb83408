// HTTP in, HTTP out.
import { Problem } from "@casebook/platform/api";
import type { Db } from "@casebook/platform/db";
import { type Forwarding, handle } from "@casebook/platform/service";
import { api, OPERATOR_HANDLE } from "./api.ts";
import type { Devices } from "./devices.ts";
import { createSignInCode, spendSignInCode } from "./sign-in-links.ts";
import type { Users } from "./users.ts";

export const routes = (users: Users, devices: Devices, db: Db, forwarding: Forwarding) => [
  handle(api.signUp, async ({ body }) =>
    devices.signIn(await users.signUp(body.handle, body.password), body.device),
  ),

  handle(api.signIn, async ({ body, req }) => {
    const user = await users.signIn(body.handle, body.password, forwarding.clientAddress(req));
    return devices.signIn(user, body.device);
  }),

  handle(api.signOut, ({ caller }) => devices.signOut(caller.userId, caller.deviceId)),
  handle(api.me, ({ caller }) => users.byId(caller.userId)),
  handle(api.availability, async ({ query }) => ({ available: await users.isAvailable(query.handle) })),
  handle(api.listDevices, ({ caller, query }) => devices.list(caller, query)),
  handle(api.removeDevice, ({ caller, params }) => devices.signOut(caller.userId, params.id)),

  handle(api.issueToken, async ({ body }) =>
    devices.signIn(await users.findOrCreate(body.handle), body.device, body.operator),
  ),

  handle(api.createUsers, async ({ body }) => ({ items: await users.findOrCreateAll(body.handles) })),

  handle(api.createSignInLink, async () => ({
    path: api.useSignInLink.path.replace(":code", await createSignInCode(db)),
  })),

  handle(api.useSignInLink, async ({ params, req }) => {
    // A link checker's HEAD must not use up the one chance.
    if (req.method === "HEAD") throw new Problem(404, "A sign-in link answers only GET.");
    await spendSignInCode(db, params.code);
    return devices.signIn(await users.findOrCreate(OPERATOR_HANDLE), "sign-in link", true);
  }),
];
