import { expect, onTestFinished, test } from "vitest";
import { casebook, stat, visitAsOperator } from "./visit.ts";

async function pidOf(name) {
  const { services, servers } = JSON.parse((await casebook("status", "--json")).stdout);
  return [...services, ...servers].find((process) => process.name === name).pid;
}

/** Holds a process still until the returned function is called, or the test ends. */
async function freeze(name) {
  const pid = await pidOf(name);
  const thaw = () => void process.kill(pid, "SIGCONT");
  onTestFinished(thaw);
  process.kill(pid, "SIGSTOP");
  return thaw;
}

test("a load shows on the map, and so do a killed service and a frozen server", async () => {
  const { page, sees, audit } = await visitAsOperator("/");
  const node = (name) => page.getByRole("listitem", { name, exact: true });
  await sees("shortener.tallies");
  await audit();

  const load = casebook("load", "shortener", "--rate", "100", "--duration", "6s").catch(() => {});
  await expect.poll(() => stat(node("shortener"), "requests/s"), { timeout: 60_000 }).toBeGreaterThan(20);
  await expect.poll(() => stat(node("shortener"), "p99")).toBeGreaterThan(0);
  await expect.poll(() => stat(node("shortener"), "cache hits")).toBeGreaterThan(0);
  await expect.poll(() => stat(node("Kafka"), "events/s")).toBeGreaterThan(0);
  await load;

  const pid = await pidOf("shortener");
  await sees(`kill -9 ${pid}`);
  process.kill(pid, "SIGKILL");
  await sees(/not answering|started \d s ago/, node("shortener"));
  await page.getByText(`kill -9 ${pid}`).waitFor({ state: "detached" });

  const thaw = await freeze("redis");
  await sees("not answering", node("Redis"));
  thaw();
  await sees(/MB/, node("Redis"));
});

test("a service that is not running says so, with the command, and its page comes back by itself", async () => {
  const thaw = await freeze("chat");
  const { page, sees, audit } = await visitAsOperator("/");
  await sees("npm start", page.getByRole("listitem", { name: "chat", exact: true }));
  await page.getByRole("link", { name: "Not running: Chat" }).click();
  await sees("The chat service is not running");
  await sees("npm run casebook -- down && npm start");
  await audit();
  thaw();
  await sees("Three devices");
});
