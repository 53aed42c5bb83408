// A token is a signed JWT that names a user and the device they signed in on. Any service can check one
// without a round trip; only a sign-out needs more, and identity.ts sees to that.
import { jwtVerify, SignJWT } from "jose";
import { z } from "zod";

export interface Caller {
  userId: string;
  deviceId: string;
  operator: boolean;
  expiresAtMs: number;
  /** Set when an application calls in the user's name, with an API key. The key is then also the device. */
  keyId?: string;
}

const claims = z.object({ sub: z.string(), jti: z.string(), operator: z.boolean(), exp: z.number() });

export function signToken(
  secret: string,
  { userId, deviceId, operator, expiresAtMs }: Caller,
): Promise<string> {
  return new SignJWT({ sub: userId, jti: deviceId, operator, exp: Math.floor(expiresAtMs / 1000) })
    .setProtectedHeader({ alg: "HS256" })
    .sign(Buffer.from(secret));
}

/** Rejects a token that is malformed, forged or expired. */
export async function readToken(secret: string, token: string): Promise<Caller> {
  const { payload } = await jwtVerify(token, Buffer.from(secret), { algorithms: ["HS256"] });
  const { sub, jti, operator, exp } = claims.parse(payload);
  return { userId: sub, deviceId: jti, operator, expiresAtMs: exp * 1000 };
}

/** Whoever can read the secret runs the stack. This short-lived token says so, and belongs to no user. */
export const operatorToken = (secret: string) =>
  signToken(secret, { userId: "0", deviceId: "0", operator: true, expiresAtMs: Date.now() + 5 * 60_000 });
