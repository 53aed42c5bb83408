// No token that the browser was given works once it has let go of it.
import { expect, test } from "vitest";
import { newSignInLink, origin, visit } from "./visit.ts";

const ask = (token, method, path) =>
  fetch(`${origin}/api/accounts${path}`, { method, headers: { authorization: `Bearer ${token}` } });
const revoke = (token) => ask(token, "DELETE", "/tokens/current");
const savedIn = (page) => page.evaluate(() => JSON.parse(localStorage.getItem("casebook.session")));

/** An operator of its own, who has acted as alice. */
async function borrowing() {
  const visitor = await visit(await newSignInLink(), { refusals: [401, 404] });
  await visitor.page.getByRole("link", { name: "Start here" }).click();
  await visitor.page.getByLabel("Acting as").selectOption("alice");
  await expect.poll(() => savedIn(visitor.page)).toHaveProperty("acting");
  const { own, acting } = await savedIn(visitor.page);
  return { ...visitor, tokens: [own.token, acting.token] };
}

test.each([
  [
    "signing out",
    async ({ page, press }) => {
      await page.getByRole("link", { name: "operator" }).click();
      await press("Sign out");
    },
  ],
  ["signing in again", async ({ page }) => page.goto(await newSignInLink())],
  [
    "being signed out from elsewhere",
    async ({ page, tokens }) => {
      await revoke(tokens[0]);
      await page.getByRole("link", { name: "Map" }).click();
    },
  ],
])("tokens end on %s, the borrowed ones too", async (_, leave) => {
  const visitor = await borrowing();
  await leave(visitor);
  for (const token of visitor.tokens)
    await expect.poll(async () => (await ask(token, "GET", "/me")).status).toBe(401);
});

test("a chat device whose token is revoked gets another", async () => {
  const { page, sees, card } = await visit(await newSignInLink(), { refusals: [401] });
  await page.getByRole("heading", { name: "Map" }).waitFor();
  await page.goto("/studies/chat");
  const phone = card("operator's phone");
  await sees("Live", phone);
  const tokenOfPhone = async () => (await savedIn(page)).borrowed["operator/phone"]?.token;
  const first = await tokenOfPhone();
  await revoke(first);
  await expect.poll(async () => (await tokenOfPhone()) ?? first).not.toBe(first);
  await sees("Live", phone);
});
