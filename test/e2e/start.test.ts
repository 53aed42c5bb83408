// Starts that are unusual or go wrong.
import { once } from "node:events";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { cp } from "node:fs/promises";
import { createServer } from "node:net";
import { basename, delimiter, join } from "node:path";
import { SERVICES } from "@casebook/infra/studies";
import { connect } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import { findProgram, freePort, Scratch, scratchDirectory } from "@casebook/platform/servers";
import { afterTest } from "@casebook/platform/testing";
import { api } from "@casebook/shortener/api";
import { expect, test } from "vitest";
import { ROOT } from "../rules/repository.ts";
import { privateStack, SERVER_PROGRAMS, USUAL_INSTANCES } from "./stack.ts";

const lastLineOf = (failing) =>
  failing.then(
    () => "it succeeded",
    (error) => error.stderr.split("\n").at(-1),
  );

/** Runs `up` in the foreground, and keeps what it says. */
function foreground(casebook, args, settings) {
  const process = casebook(["up", ...args], settings);
  let said = "";
  process.stderr.on("data", (chunk) => (said += chunk));
  return {
    process,
    says: (pattern) => until(`${pattern} (so far: ${said})`, () => pattern.test(said), 120_000),
  };
}

test("a mistake gets one sentence that names the fix, and leaves nothing running", async () => {
  const { casebook, env, processes } = await privateStack(afterTest);
  expect(await lastLineOf(casebook(["up", "shortner"]))).toBe(
    `There is no service "shortner": choose from ${Object.keys(SERVICES).join(", ")}.`,
  );
  expect(await lastLineOf(casebook(["up"], { CASEBOOK_PORT: "eighty" }))).toBe(
    "CASEBOOK_PORT must be a port number from 1 to 65535.",
  );
  expect(await lastLineOf(casebook(["up", "--detach"], { REDIS_URL: "localhost" }))).toBe(
    "REDIS_URL must be a URL such as redis://host:6379.",
  );
  expect(await lastLineOf(casebook(["up", "--events", "redis"], { SHORTENER_CODES: "uuid" }))).toMatch(
    /SHORTENER_CODES must be snowflake or hash\.$/,
  );

  const squatter = createServer((socket) => socket.destroy()).listen(Number(env.CASEBOOK_PORT), "127.0.0.1");
  await once(squatter, "listening");
  afterTest(() => squatter.close());
  expect(await lastLineOf(casebook(["up", "--detach"]))).toMatch(
    /^Port \d+ is taken: .* set CASEBOOK_PORT to another\.$/,
  );
  const wrong = `127.0.0.1:${env.CASEBOOK_PORT}`;
  for (const [setting, url] of Object.entries({
    DATABASE_URL: `postgres://${wrong}`,
    REDIS_URL: `redis://${wrong}`,
    KAFKA_BROKERS: wrong,
  })) {
    const up = casebook(["up"], { [setting]: url, CASEBOOK_PORT: String(await freePort()) });
    expect(await lastLineOf(up)).toContain(`The server at ${setting} did not let Casebook in`);
  }
  await until("the failed launcher to end", async () => (await processes()).length === 0);
});

test("without Java the stack runs on Redis Streams and says so, unless Kafka was asked for; Ctrl-C ends it all", async () => {
  const { casebook, status, processes } = await privateStack(afterTest);
  // This machine's programs, less Java and whatever could install it.
  const bin = scratchDirectory(afterTest);
  const found = await Promise.all(SERVER_PROGRAMS.map((program) => findProgram(program)));
  const programs = process.env.PATH.split(delimiter).flatMap((directory) =>
    ["sh", "id", "ps"].map((name) => join(directory, name)),
  );
  for (const program of [...found, ...programs.filter(existsSync)]) {
    if (!readdirSync(bin).includes(basename(program))) symlinkSync(program, join(bin, basename(program)));
  }
  writeFileSync(join(bin, "java"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  const bare = { PATH: bin, CASEBOOK_CACHE: scratchDirectory(afterTest) };

  expect(await lastLineOf(casebook(["up", "--events", "kafka"], bare))).toMatch(
    /^(Java 17\+|Maven) is missing: /,
  );
  const up = foreground(casebook, [], bare);
  await up.says(/Kafka can't be had[\s\S]*Events are on Redis Streams[\s\S]*Ready in/);
  expect((await status()).events).toBe("redis");
  up.process.kill("SIGINT");
  expect([(await up.process).exitCode, await processes()]).toEqual([0, []]);
});

test("Ctrl-C in the middle of a start leaves no process, nor does kill -9", async () => {
  const { casebook, processes } = await privateStack(afterTest);
  for (const signal of ["SIGINT", "SIGKILL"]) {
    const up = foreground(casebook, ["--events", "redis"]);
    await up.says(/Starting accounts/);
    up.process.kill(signal);
    await up.process.catch(() => {});
    await until(`every process to end after ${signal}`, async () => (await processes()).length === 0);
  }
});

test("an outside database is used, and seeded only on request", async () => {
  const outside = { DATABASE_URL: await new Scratch(afterTest).url("postgres") };
  const { casebook, status, token, url } = await privateStack(afterTest);
  await casebook(["up", "--detach", "--events", "redis"], outside);
  const servers = (await status()).servers.map(({ name }) => name);
  expect(servers.filter((name) => /^(postgres|redis|streams|kafka)$/.test(name))).toEqual([
    "redis",
    "streams",
  ]);
  const call = connect(url, await token("alice"));
  expect((await call(api.listLinks)).items).toEqual([]);
  for (let i = 0; i < 2; i++) await casebook(["seed"]);
  expect((await call(api.listLinks)).items).toHaveLength(1);
});

test("--watch restarts an edited service, and survives an edit that does not compile", async () => {
  // A copy of the checkout, with its own workspace links, so that no source of this one is touched.
  const copy = scratchDirectory(afterTest);
  await cp(ROOT, copy, {
    recursive: true,
    filter: (path) => !/\/(\.git|\.turbo|test|node_modules)$/.test(path.slice(ROOT.length - 1)),
  });
  mkdirSync(join(copy, "node_modules"));
  for (const name of readdirSync(join(ROOT, "node_modules"))) {
    const [from, to] = [ROOT, copy].map((root) => join(root, "node_modules", name));
    name === "@casebook"
      ? await cp(from, to, { recursive: true, verbatimSymlinks: true })
      : symlinkSync(from, to);
  }

  const { casebook, status, token, url } = await privateStack(afterTest, copy);
  const up = foreground(casebook, ["shortener", "--watch", "--events", "redis"]);
  await up.says(/Ready in/);
  const before = await status();
  const file = join(copy, "services/shortener/src/links.ts");
  const source = readFileSync(file, "utf8");

  appendFileSync(file, "const = ;");
  await up.says(/Mend .*links\.ts:\d+/);
  writeFileSync(file, source.replace("You have no link", "Edited: no link"));
  await up.says(new RegExp(`(shortener\\S* is ready[^]*){${USUAL_INSTANCES}}`));
  const call = connect(url, await token("reader"));
  await until("the edit", () =>
    call(api.getLink, { params: { code: "none" } }).catch(({ message }) => message.startsWith("Edited")),
  );
  const restarted = (await status()).services.filter(({ pid }, i) => pid !== before.services[i].pid);
  expect(restarted.map(({ name }) => name)).toEqual(Array(USUAL_INSTANCES).fill("shortener"));
});
