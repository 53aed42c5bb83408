import { UnsecuredJWT } from "jose";
import { expect, test } from "vitest";
import { openDb } from "../db/index.ts";
import { until } from "../flow/index.ts";
import { afterTest, faultyLink, log, sandbox, skip } from "../testing/index.ts";
import { Identity } from "./identity.ts";
import { revoke } from "./revocations.ts";
import { signToken } from "./tokens.ts";

const { db, env, token } = await sandbox();

function instance(on = db) {
  const identity = new Identity(on, log, env.CASEBOOK_SECRET);
  afterTest(() => identity.stop());
  return identity;
}
const requestWith = (token) => ({ headers: { authorization: token && `Bearer ${token}` } });
const statusOf = (identity, token) =>
  identity.authenticate(requestWith(token)).then(
    () => 200,
    (problem) => problem.status,
  );

test("a missing, forged, unsigned or expired token gets 401", async () => {
  const claims = { userId: "1", deviceId: "1", operator: true, expiresAtMs: Date.now() + 60_000 };
  const unsigned = new UnsecuredJWT({ sub: "1", jti: "1", operator: true }).setExpirationTime("1h").encode();
  const identity = instance();
  for (const bad of [
    undefined,
    "nonsense",
    await signToken("another secret", claims),
    unsigned,
    await token({ expiresAtMs: 1000 }),
  ]) {
    expect(await statusOf(identity, bad)).toBe(401);
  }
});

test("a token that was accepted still expires", async () => {
  const [identity, brief] = [instance(), await token({ expiresAtMs: Date.now() + 30_000 })];
  expect(await statusOf(identity, brief)).toBe(200);
  skip(31_000);
  expect(await statusOf(identity, brief)).toBe(401);
});

test("a sign-out reaches running instances unprompted, and later ones at their start", async () => {
  const [running, mine, other] = [instance(), await token(), await token()];
  const { deviceId, expiresAtMs } = await running.authenticate(requestWith(mine));
  await revoke(db, deviceId, new Date(expiresAtMs));
  await until("the sign-out to arrive", async () => (await statusOf(running, mine)) === 401, 5000);
  expect([await statusOf(instance(), mine), await statusOf(running, other)]).toEqual([401, 200]);
});

test("cut off from Postgres, tokens work for a minute and then get 503", async () => {
  const link = await faultyLink(env.DATABASE_URL, afterTest);
  const remote = openDb(link.url);
  afterTest(() => remote.$client.end());
  const [identity, good] = [instance(remote), await token()];
  await identity.catchUp();
  link.become("cut");
  skip(30_000);
  expect(await statusOf(identity, good)).toBe(200);
  skip(31_000);
  expect(await statusOf(identity, good)).toBe(503);
  link.become("healthy");
  await until("recovery", async () => (await statusOf(identity, good)) === 200);
});
