// One data directory through a stack's whole life. Each test carries on where the one before it ended.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { api as accounts } from "@casebook/accounts/api";
import { FEWEST_INSTANCES, LOADED, SERVICES } from "@casebook/infra/studies";
import { connect } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import { afterSuite, statusOf } from "@casebook/platform/testing";
import { api } from "@casebook/shortener/api";
import { execa } from "execa";
import { expect, test } from "vitest";
import { privateStack, signInLinkIn, USUAL_INSTANCES } from "./stack.ts";

const { casebook, status, token, processes, url, home } = await privateStack(afterSuite());
const launcherPid = () => JSON.parse(readFileSync(join(home, "launcher.json"), "utf8")).pid;
const everyPid = ({ services, servers }) => [...services, ...servers].map(({ pid }) => pid);

let call;
let link;
let clicks = 0;

async function click() {
  const response = await fetch(link.shortUrl, { redirect: "manual", headers: { connection: "close" } });
  expect([response.status, response.headers.get("location")]).toEqual([302, link.url]);
  clicks++;
}

/** Writes work, the first link still leads where it did, and every click on it has been counted, once. */
async function expectWorking() {
  const create = () => call(api.createLink, { body: { url: `https://example.com/${Math.random()}` } });
  await until("a create", () => create().catch(() => false), 60_000);
  await click();
  const counted = async () => (await call(api.getStats, { params: link })).clicks;
  await until("the clicks", async () => (await counted().catch(() => 0)) >= clicks, 90_000);
  expect(await counted()).toBe(clicks);
}

test("the first start runs on Kafka, with demo data, private secrets and a link that signs in once", async () => {
  const { stdout, stderr } = await casebook([
    "up",
    "--detach",
    "--scale",
    "shortener=2",
    "--scale",
    "accounts=2",
  ]);
  expect(stderr).toContain("Starting postgres, redis, kafka");
  const now = await status();
  expect(now).toMatchObject({
    url,
    events: "kafka",
    backing: { kafka: expect.stringMatching(/^127\.0\.0\.1:/) },
  });
  expect(now.services.map(({ name, ready }) => `${name} ${ready}`).sort()).toEqual(
    Object.keys(SERVICES)
      .flatMap((name) =>
        Array(
          ["accounts", "shortener"].includes(name) ? 2 : (FEWEST_INSTANCES[name] ?? USUAL_INSTANCES),
        ).fill(`${name} true`),
      )
      .sort(),
  );
  for (const secret of ["postgres", "redis", "tokens"])
    expect(statSync(join(home, "secrets", secret)).mode & 0o077).toBe(0);

  const signIn = signInLinkIn(stdout);
  const session = await (await fetch(signIn)).json();
  expect((await fetch(signIn)).status).toBe(410);
  expect((await connect(url, session.token)(api.listLinks)).items).toHaveLength(2);
});

test("through the gateway, on two instances, a link is its owner's and a sign-out holds everywhere", async () => {
  call = connect(url, await token("reader"));
  link = await call(api.createLink, { body: { url: "https://example.com/first" } });
  for (let i = 0; i < 4; i++) await click();
  await expectWorking();

  const { token: theirs } = await connect(url)(accounts.signUp, {
    body: { handle: "stranger", password: "long enough" },
  });
  for (let i = 0; i < 2; i++)
    expect(await statusOf(connect(url, theirs)(api.getLink, { params: link }))).toBe(404);
  await connect(url, theirs)(accounts.signOut);
  for (const instance of (await status()).services.filter(({ name }) => name === "shortener")) {
    await until(
      "the sign-out",
      async () => (await statusOf(connect(instance.url, theirs)(api.listLinks))) === 401,
    );
  }
});

test.each(Object.entries(LOADED))(
  "the load of %s passes its thresholds and its audit",
  async (name, study) => {
    // One study's iteration is a request, and another's a whole conversation, so no one rate suits them all.
    const rate = Math.ceil((await study.load()).rate / 5);
    const { stdout } = await casebook(["load", name, "--rate", String(rate), "--duration", "5s"]);
    expect(stdout).toContain(`${name}: passed`);
  },
);

test("a load fails if clicks go missing from the database", async () => {
  await casebook([
    "psql",
    "-c",
    "create function lose() returns trigger language plpgsql as 'begin new.clicks = 0; return new; end'",
  ]);
  await casebook([
    "psql",
    "-c",
    "create trigger lose before insert on shortener.tallies for each row execute function lose()",
  ]);
  const load = await casebook(["load", "shortener", "--rate", "20", "--duration", "1s"]).catch(
    (error) => error,
  );
  await casebook(["psql", "-c", "drop function lose cascade"]);
  expect([load.exitCode, load.stdout]).toEqual([1, expect.stringContaining("MISSED: Clicks lost")]);
});

test("status, logs, redis and doctor look inside", async () => {
  const { backing } = await status();
  expect((await casebook(["status"])).stdout).not.toContain(new URL(backing.postgres).password);
  expect((await casebook(["logs", "shortener"])).stdout.match(/Ready at/g)).toHaveLength(2);
  expect((await casebook(["redis", "ping"])).stdout).toBe("PONG");
  expect((await casebook(["doctor"])).stdout).toContain("running, as process");
});

test("a service or a server that crashes is restarted", async () => {
  const { services, servers } = await status();
  const victims = [services.find(({ name }) => name === "shortener"), ...servers];
  for (const { pid } of victims) process.kill(pid, "SIGKILL");
  await until(
    "the restarts",
    async () => {
      const now = await status();
      return [...now.services, ...now.servers].every(
        ({ pid, ready }) => ready && !victims.some((victim) => victim.pid === pid),
      );
    },
    90_000,
  );
  await expectWorking();
});

test("a stack recovers from a sleep that outlasts every lease and session", async () => {
  const pids = [launcherPid(), ...everyPid(await status())];
  const { stdout: backends } = await execa("pgrep", ["-P", pids.join()]);
  const signal = (name) =>
    execa("kill", [`-${name}`, ...pids.map(String), ...backends.split("\n")], { reject: false });
  await signal("STOP");
  await sleep(15_000); // The sleep is the fault.
  await signal("CONT");
  await expectWorking();
});

test("after kill -9 of the launcher the next start works, with the same data and short URLs", async () => {
  const before = everyPid(await status());
  process.kill(launcherPid(), "SIGKILL");
  const { stderr } = await casebook(["up", "shortener", "--detach"]);
  expect(stderr).not.toContain("demo data");
  const { stdout: survivors } = await execa("ps", ["-ww", "-o", "args=", "-p", before.join()], {
    reject: false,
  });
  expect(survivors).not.toContain(home);
  await expectWorking();
  expect((await call(api.getLink, { params: link })).shortUrl).toBe(link.shortUrl);
});

test("down leaves no process behind, and loses no click", async () => {
  await click();
  expect((await processes()).join()).toContain("casebook.mjs up");
  await casebook(["down"]);
  expect(await processes()).toEqual([]);
  await expect(casebook(["status"])).rejects.toMatchObject({
    stderr: expect.stringContaining("not running"),
  });
});

test("moving to Redis Streams and back drains the old log first, and the stand-in says so at every start", async () => {
  await casebook(["up", "--detach", "--events", "redis"]);
  await expectWorking();
  await casebook(["down"]);
  expect((await casebook(["up", "--detach"])).stderr).toContain("Events are on Redis Streams");
  expect(await status()).toMatchObject({ events: "redis", backing: { kafka: null } });

  await click(); // It reaches the stream as the service stops, and is left there.
  await casebook(["down"]);
  expect((await casebook(["up", "--detach", "--events", "kafka"])).stderr).toContain("Draining");
  expect((await status()).events).toBe("kafka");
  await expectWorking();
});

test("reset deletes the data, but only when told to", async () => {
  await expect(casebook(["reset"])).rejects.toMatchObject({ stderr: expect.stringContaining("pass --yes") });
  await click();
  await casebook(["reset", "--yes"]);
  expect([await processes(), (await execa("ls", ["-A", home])).stdout]).toEqual([[], ""]);
});
