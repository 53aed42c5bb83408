import { EventEmitter, once } from "node:events";
import { request } from "node:http";
import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { z } from "zod";
import { connect, routesOf } from "../api/index.ts";
import { until } from "../flow/index.ts";
import { afterTest, sandbox } from "../testing/index.ts";
import { handle } from "./endpoints.ts";
import { Instances } from "./instances.ts";
import { defineService } from "./lifecycle.ts";
import { count } from "./settings.ts";

const route = routesOf("toy");
const name = z.strictObject({ name: z.string() });
const api = {
  echo: route({
    method: "post",
    path: "/echo/:word",
    summary: "Echo",
    access: "user",
    params: z.object({ word: z.string() }),
    body: name,
    response: name,
  }),
  written: route({
    method: "get",
    path: "/written",
    summary: "Send bytes",
    access: "public",
    response: name,
  }),
  slow: route({ method: "get", path: "/slow", summary: "Wait to be released", access: "public" }),
  broken: route({ method: "get", path: "/broken", summary: "Fail", access: "operator" }),
};
const signals = new EventEmitter();
const toy = defineService({
  name: "toy",
  config: z.object({ TOY_SIZE: count.default(1) }),
  start: async ({ db }) => ({
    routes: [
      handle(api.echo, async ({ params, body }) => ({ name: `${params.word} ${body.name}` })),
      handle(api.written, async ({ res }) => {
        res.setHeader("server-timing", "cache;desc=local");
        return Buffer.from('{"name":"字"}');
      }),
      handle(api.slow, async () => {
        signals.emit("entered");
        await once(signals, "release");
        await db.execute(sql`select 1`);
        signals.emit("step", "answered");
      }),
      handle(api.broken, async () => void (await db.execute(sql`select ${"a secret"}::int`))),
    ],
    workers: [{ stop: async () => void signals.emit("step", "worker stopped") }],
  }),
});

const box = await sandbox();
const { url } = await box.start(toy, { LOG_LEVEL: "silent" });
const token = await box.token();

async function post(body, headers = {}, path = "/api/toy/echo/hi") {
  const response = await fetch(url + path, {
    method: "POST",
    body,
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json", ...headers },
  });
  expect(response.headers.get("content-type")).toBe("application/problem+json");
  return response.json();
}

test("the typed client reaches a declared route, and text stays text", async () => {
  const input = { params: { word: "a/b?c#%" }, body: { name: "字" } };
  expect(await connect(url, token)(api.echo, input)).toEqual({ name: "a/b?c#% 字" });
});

test("a handler may write its own JSON, and say how it was served", async () => {
  const response = await fetch(url + api.written.path);
  expect(response.headers.get("server-timing")).toMatch(/^cache;desc=local, app;dur=/);
  expect(await response.json()).toEqual({ name: "字" });
});

test("a route admits only those it names", async () => {
  await expect(connect(url)(api.echo, { params: { word: "a" }, body: { name: "" } })).rejects.toMatchObject({
    status: 401,
  });
  await expect(connect(url, token)(api.broken)).rejects.toMatchObject({ status: 403 });
});

test("bad input gets a problem document that names the field and the cause", async () => {
  expect(await post('{"nmae": "x"}')).toEqual({
    title: "Bad Request",
    status: 400,
    detail: "name is required; nmae is not a known field.",
    errors: [
      { field: "name", detail: "is required" },
      { field: "nmae", detail: "is not a known field" },
    ],
  });
  expect(await post("{")).toMatchObject({ status: 400, detail: expect.stringContaining("JSON") });
  expect(await post("[".repeat(30_000) + "]".repeat(30_000))).toMatchObject({ status: 400 });
  expect(await post(JSON.stringify({ name: "x".repeat(70_000) }))).toMatchObject({ status: 413 });
  expect(await post("name=x", { "content-type": "text/plain" })).toMatchObject({ status: 415 });
  expect(await post("{}", {}, "/api/toy/echo/%zz")).toMatchObject({ status: 400 });
  expect(await post("{}", {}, "/nowhere")).toMatchObject({ status: 404 });
});

test("an oversized body is refused before it has arrived", async () => {
  const headers = {
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
    "content-length": 1e9,
  };
  const upload = request(`${url}/api/toy/echo/hi`, { method: "POST", headers });
  upload.write("{");
  expect((await once(upload, "response"))[0].statusCode).toBe(413);
  upload.destroy();
});

test("a bug gets a 500 that gives nothing away", async () => {
  const call = connect(url, await box.token({ operator: true }));
  await expect(call(api.broken)).rejects.toMatchObject({
    status: 500,
    message: "Something went wrong on our side.",
  });
});

test("every service has health, readiness, metrics and an OpenAPI document", async () => {
  for (const path of ["/healthz", "/readyz"]) expect((await fetch(url + path)).status).toBe(200);
  expect(await (await fetch(`${url}/metrics`)).text()).toContain(
    'http_request_duration_seconds_count{method="GET",route="/readyz"',
  );
  const { paths } = await (await fetch(`${url}/api/toy/openapi.json`)).json();
  expect(paths["/api/toy/echo/{word}"].post).toMatchObject({
    security: [{ token: [] }],
    parameters: [{ name: "word", in: "path", required: true }],
    requestBody: { content: { "application/json": { schema: { required: ["name"] } } } },
  });
});

test("a bad setting, or a taken port, stops the start with one sentence", async () => {
  await expect(box.start(toy, { TOY_SIZE: "big" })).rejects.toThrow(
    "TOY_SIZE must be a whole number of at least 1.",
  );
  await expect(box.start(toy, { CASEBOOK_LISTEN_PORT: new URL(url).port })).rejects.toThrow(
    "stop the program that holds it",
  );
});

test("stopping goes unready, finishes the requests in hand, and only then stops workers", async () => {
  const { db, start } = await sandbox(afterTest);
  const leaving = await start(toy);
  const instances = new Instances(db);
  await instances.refresh();
  expect(instances.alive).toEqual([{ service: "toy", url: leaving.url, pid: process.pid }]);

  const steps = [];
  signals.on("step", (step) => steps.push(step));
  const pending = fetch(leaving.url + api.slow.path);
  await once(signals, "entered");
  const stopping = leaving.stop();
  await until("it to leave the list", () => instances.refresh().then(() => instances.alive.length === 0));
  signals.emit("release");
  await stopping;
  expect([(await pending).status, ...steps]).toEqual([204, "answered", "worker stopped"]);
});

test("an instance is dropped after four silent reads, not because time has passed", async () => {
  const { db } = await sandbox(afterTest);
  await db.execute(
    sql`insert into platform.instances values ('live', 'toy', 1, now()), ('dead', 'toy', 2, now() - interval '1 minute')`,
  );
  const instances = new Instances(db);
  const read = () => instances.refresh().then(() => instances.alive.map((instance) => instance.url));
  expect(await read()).toEqual(["live"]);
  // As after an outage: the last beat is old, but this reader has had no chance to miss any.
  await db.execute(sql`update platform.instances set seen_at = now() - interval '1 hour' where url = 'live'`);
  const reads = [await read(), await read(), await read(), await read(), await read()];
  expect(reads.map((urls) => urls.length)).toEqual([1, 1, 1, 1, 0]);
});
