// The apps of the key-value store and its two other studies.
import { expect, test } from "vitest";
import { stat, visitAsOperator } from "./visit.ts";

test("kv: writes on both sides of a cut become siblings, which a put resolves, and the cart merges", async () => {
  const { page, type, press, sees, card, audit } = await visitAsOperator("/studies/kv");
  const copies = (text) =>
    page.getByRole("list", { name: "Copies" }).getByText(text, { exact: true }).count();
  async function put(via, dinner, count) {
    await card("Make siblings").getByRole("button", { name: via, exact: true }).click();
    await type("Dinner", dinner);
    await press("Put");
    await expect.poll(() => copies(dinner)).toBe(count);
  }
  await press("Cut off kv-3");
  await sees("cut off");
  await put("kv-3", "soup", 1);
  await press("Remove milk");
  await put("kv", "curry", 2);
  await type("Item", "rice");
  await press("Add to the cart");
  await audit();

  await press("Heal kv-3");
  await expect
    .poll(async () => [await copies("soup"), await copies("curry")], { timeout: 60_000 })
    .toEqual([3, 3]);
  const cart = page.getByRole("list", { name: "Cart" }).locator(".grow");
  await expect.poll(() => cart.allInnerTexts()).toEqual(["rice", "tea"]);
  await put("kv-2", "both", 3);
  expect(await copies("soup")).toBe(0);
});

test("raft: a leader that is cut off is replaced, and refuses to read", async () => {
  const { page, type, press, sees, audit } = await visitAsOperator("/studies/raft", { refusals: [503] });
  const leaders = page.getByRole("list", { name: "Members" }).getByText(/ up leader in term/);
  const [name] = (await leaders.innerText()).split(" ");
  await press(`Cut off ${name}`);
  await expect.poll(() => leaders.allInnerTexts()).toEqual([expect.not.stringMatching(`^${name} `)]);
  const through = (node) => page.getByRole("button", { name: node, exact: true }).click();
  await through(name === "kv" ? "kv-2" : "kv");
  await type("Motto", "Most of us agree");
  await press("Write");
  await sees(/Written through .*: Most of us agree/);
  await through(name);
  await press("Read it");
  await page.getByRole("alert").getByText("No majority can be reached.").waitFor();
  await audit();
  await press(`Heal ${name}`);
  await page.getByRole("button", { name: `Cut off ${name}`, exact: true }).waitFor();
});

test("kademlia: a lookup asks a few of a hundred nodes", async () => {
  const { press, sees, card, audit } = await visitAsOperator("/studies/kademlia");
  await press("Look up a random key");
  await sees("the key");
  expect(await stat(card("Follow a lookup"), "requests")).toBeLessThan(30);
  await audit();
});
