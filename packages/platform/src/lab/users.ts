// Users for an experiment, made without accounts.
import type { Queries } from "../db/index.ts";
import { enrol, signToken } from "../identity/index.ts";

/** As long as the IDs that accounts gives out. */
const FIRST_ID = 10n ** 17n;

/** Each has a token for one device. Call it once for a database. */
export async function newUsers(db: Queries, secret: string, count: number) {
  const users = Array.from({ length: count }, (_, n) => ({
    id: String(FIRST_ID + BigInt(n)),
    handle: `user${n}`,
  }));
  await enrol(db, users);
  const expiresAtMs = Date.now() + 86_400_000;
  return Promise.all(
    users.map(async (user) => ({
      ...user,
      token: await signToken(secret, { userId: user.id, deviceId: user.id, operator: false, expiresAtMs }),
    })),
  );
}
