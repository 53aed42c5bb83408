import { api as accounts } from "@casebook/accounts/api";
import { connect } from "@casebook/platform/api";
import { expect, test } from "vitest";
import { api } from "./api.ts";
import { seed } from "./seed.ts";
import { feeds } from "./testing.ts";

test("every demo user's home has pushed and pulled posts, and seeding again changes none", async () => {
  const box = await feeds();
  const instance = await box.instance();
  const clients = {};
  for (const handle of ["operator", "alice", "bob", "carol"]) {
    const { id } = await box.user(handle);
    const call = connect(instance.url, await box.token({ userId: id, operator: handle === "operator" }));
    // Accounts is not running.
    clients[handle] = async (route, input) => (route === accounts.me ? { id } : call(route, input));
  }
  async function homesAfterSeeding() {
    await seed(async (handle) => clients[handle]);
    await instance.catchUp();
    return Promise.all(Object.values(clients).map((call) => call(api.home)));
  }

  const homes = await homesAfterSeeding();
  for (const { items } of homes) expect(new Set(items.map((post) => post.delivery)).size).toBe(2);
  expect(await homesAfterSeeding()).toEqual(homes);
});
