import { expect, test } from "vitest";
import { HOSTILE, newSignInLink, origin, visit } from "./visit.ts";

test("the printed link opens the map, signed in, once, and under 200 KB of JavaScript", async () => {
  const link = await newSignInLink();
  const { page, sees } = await visit(link);
  await sees("Consumer lag");
  await sees("Snowflake IDs");
  expect(page.url()).toBe(`${origin}/`);
  const sizes = await page.evaluate(() =>
    performance
      .getEntriesByType("resource")
      .flatMap(({ name, encodedBodySize }) => (name.endsWith(".js") ? encodedBodySize : [])),
  );
  const total = sizes.reduce((sum, size) => sum + size, 0);
  expect(total).toBeGreaterThan(50_000);
  expect(total).toBeLessThan(200_000);

  const late = await visit(link, { refusals: [410] });
  await late.page.getByRole("alert").waitFor();
  await late.audit();
});

test("a newcomer signs up, sees no map and no demo users, and signs another device out", async () => {
  const laptop = await visit("/studies/feed", { refusals: [400, 401] });
  await laptop.page.getByRole("link", { name: "Sign in or sign up" }).click();
  await laptop.press("Create an account");
  await laptop.type("Handle", "newcomer");
  await laptop.type("Password", "short");
  await laptop.press("Sign up");
  await laptop.sees("password must be at least 8 characters");
  await laptop.type("Password", "long enough now");
  await laptop.page.keyboard.press("Enter");
  await laptop.sees("No posts here yet");
  expect(await laptop.page.getByText("Acting as").count()).toBe(0);
  await laptop.type("Handle", "alice");
  await laptop.press("Follow");
  await laptop.sees("A timeline is a cache of one SQL query.");

  await laptop.page.getByRole("link", { name: "Chat" }).click();
  await laptop.type("With whom", "alice");
  await laptop.press("Start");
  await laptop.type("Message", "Hello", laptop.card("newcomer's phone"));
  await laptop.press("Send", laptop.card("newcomer's phone"));
  await laptop.sees("Hello", laptop.card("newcomer's tablet"));

  const phone = await visit("/sign-in", { refusals: [401] });
  await phone.type("Handle", "newcomer");
  await phone.type("Password", "long enough now");
  await phone.type("Name of this device", HOSTILE);
  await phone.press("Sign in");
  await phone.sees("Only the operator");
  await phone.audit();
  await phone.page.getByRole("link", { name: "Autocomplete" }).first().click();
  await phone.sees("Only the operator can search as the demo users.");

  await laptop.page.getByRole("link", { name: "newcomer" }).click();
  await laptop.sees(HOSTILE);
  await laptop.audit();
  await laptop.press(`Sign out ${HOSTILE}`);
  await phone.sees("Sign in first");
  await laptop.press("Sign out");
  await laptop.page.getByRole("heading", { name: "Sign in" }).waitFor();
});

test("the checks of these tests can fail, and the policy stops a script that gets into a page", async () => {
  const { page, faults, audit, sees } = await visit("/");
  await sees("Snowflake IDs");
  await page.evaluate(() =>
    document
      .querySelector("main")
      .insertAdjacentHTML("beforeend", '<img src="data:," onerror="document.title=1">'),
  );
  await expect(audit()).rejects.toThrow();
  await expect.poll(() => faults.join()).toContain("Content Security Policy");
  expect(await page.title()).not.toBe("1");
  faults.length = 0;
});
