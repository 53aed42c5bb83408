import { connect, routesOf } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import { defineService, handle } from "@casebook/platform/service";
import { faultyLink, sandbox, statusOf } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { api } from "./api.ts";
import { consoleOf } from "./index.ts";

const box = await sandbox();
const failing = routesOf("flaky")({ method: "get", path: "/fail", summary: "Fail", access: "public" });
const flaky = await box.start(
  defineService({
    name: "flaky",
    config: z.object({}),
    start: async () => ({ routes: [handle(failing, () => Promise.reject(new Error("On purpose")))] }),
  }),
  { LOG_LEVEL: "silent" },
);
const postgres = await faultyLink(box.env.DATABASE_URL, box.defer);
const service = consoleOf(["flaky", "absent"], { root: new URL("../../../", import.meta.url), studies: {} });
const { url } = await box.start(service, { DATABASE_URL: postgres.url, LOG_LEVEL: "silent" });
const operator = connect(url, await box.token({ operator: true }));
const next = () => operator(api.map, { query: { wait: "true" } });

test("only the operator sees the map, and only a user sends a visit", async () => {
  const [user, stranger] = [connect(url, await box.token()), connect(url)];
  const visit = { body: { code: "abc" } };
  const calls = [
    user(api.map),
    stranger(api.map),
    stranger(api.visit, visit),
    user(api.visit, visit),
    user(api.visit, { body: { code: "../metrics" } }),
  ];
  expect(await Promise.all(calls.map(statusOf))).toEqual([403, 401, 401, 503, 400]);
});

test("the map shows a service's errors, and one that is not running", async () => {
  const { services } = await until("errors to show", async () => {
    await statusOf(connect(flaky.url)(failing));
    const map = await next();
    return map.services[0].errors > 0 && map;
  });
  expect(services).toMatchObject([
    { name: "flaky", instances: [{ answering: true }], uses: ["postgres"], requests: services[0].errors },
    { name: "absent", instances: [], requests: 0 },
  ]);
});

test("a frozen Postgres shows as such, and holds up nothing else", async () => {
  const answering = async () =>
    (await next()).servers.flatMap(({ title, answering }) => (answering ? title : [])).join();
  await until("every server", async () => (await answering()) === "Postgres,Redis,Kafka");
  postgres.become("frozen");
  await until("Postgres to be missed", async () => (await answering()) === "Redis,Kafka");
  postgres.become("healthy");
  await until("Postgres to be back", async () => (await answering()) === "Postgres,Redis,Kafka");
});
