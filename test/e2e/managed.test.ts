// Two hosts that share managed servers. Each test carries on where the one before it ended.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { api } from "@casebook/feed/api";
import { connect } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import { Scratch } from "@casebook/platform/servers";
import { afterSuite } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { managedServers } from "./managed.ts";
import { privateStack } from "./stack.ts";

const defer = afterSuite();
const managed = await managedServers(new Scratch(defer));

const spans = [];
const receiver = createServer(async (req, res) => {
  for (const { resource, scopeSpans } of (await json(req)).resourceSpans) {
    const service = resource.attributes.find(({ key }) => key === "service.name").value.stringValue;
    spans.push(...scopeSpans.flatMap((scope) => scope.spans).map((span) => ({ service, ...span })));
  }
  res.end("{}");
});
await once(receiver.listen(0, "127.0.0.1"), "listening");
defer(() => receiver.close());

const shared = {
  ...managed,
  CASEBOOK_SECRET: "the secret that every host of this stack has",
  OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${receiver.address().port}`,
};
const [front, back] = [await privateStack(defer), await privateStack(defer)];
/** Only Linux has more than one loopback address without being asked. */
const backHost = process.platform === "linux" ? "127.0.0.2" : "localhost";
let call;

test("a wrong password or an unknown certificate is refused, and each way of signing in works", async () => {
  const failures = async (settings) => {
    const { stdout, stderr } = await front
      .casebook(["doctor"], { ...managed, ...settings })
      .catch((error) => error);
    expect(stdout, stderr).toContain("Stack");
    return [...stdout.matchAll(/^FAIL +(\w+) +(.*)/gm)].map(([, name, why]) => `${name}: ${why}`);
  };
  const refused = (...names) =>
    names.map((name) => expect.stringMatching(`^${name}: .* did not let Casebook in`));
  const wrong = { KAFKA_PASSWORD: "wrong", REDIS_URL: managed.REDIS_URL.replace("word", "") };
  expect(
    await Promise.all([
      failures({ KAFKA_SASL: "PLAIN" }),
      failures({ KAFKA_SASL: "scram-sha-256", REDIS_URL: managed.REDIS_URL.replace("?cluster", "") }),
      failures(wrong),
      failures({ NODE_EXTRA_CA_CERTS: "" }),
    ]),
  ).toEqual([
    [],
    [expect.stringContaining("add ?cluster")],
    refused("Redis", "Kafka"),
    refused("Postgres", "Redis", "Kafka"),
  ]);
});

test("two hosts start at once on an empty database, and the gateway of one finds a service on the other", async () => {
  await Promise.all([
    front.casebook(["up", "accounts", "--detach"], shared),
    back.casebook(["up", "feed", "--detach"], { ...shared, CASEBOOK_LISTEN_HOST: backHost }),
  ]);
  expect((await back.status()).services.find(({ name }) => name === "feed").url).toContain(backHost);
  expect((await front.casebook(["redis", "ping"], managed)).stdout).toBe("PONG");
  call = connect(front.url, await front.token("reader"));
  await until("the feed", () => call(api.home).catch(() => false));
});

test("one trace follows a post from the gateway through the outbox and Kafka to its fan-out", async () => {
  const { id } = await call(api.createPost, { body: { text: "Follow me" } });
  const ancestry = (span) =>
    span ? [...ancestry(spans.find(({ spanId }) => spanId === span.parentSpanId)), span] : [];
  const chain = await until("the trace", () => {
    const found = ancestry(spans.find(({ name }) => name === "process feed.fanouts"));
    return found.length > 0 && !found[0].parentSpanId && found;
  });
  expect(chain.map(({ service, name }) => `${service}: ${name}`)).toEqual([
    "gateway: POST /api/feed",
    "feed: POST /api/feed/posts",
    "feed: send feed.fanouts",
    "feed: process feed.fanouts",
  ]);
  expect(new Set(chain.map(({ traceId }) => traceId)).size).toBe(1);
  expect((await call(api.home)).items).toMatchObject([{ id }]);
});

test("casebook events shows lag, and lists and replays what a consumer could not handle", async () => {
  const psql = (statement) => front.casebook(["psql", "-c", statement], managed);
  const events = async (...words) => (await front.casebook(["events", ...words], managed)).stdout;
  const untilGroup = (expected) =>
    until(`the group to be ${expected}`, async () =>
      new RegExp(`feed\\.timelines +\\| +${expected}`).test(await events()),
    );
  await psql(`create function refuse() returns trigger language plpgsql as $$ begin raise 'Not today'; end $$;
    create trigger refuse before delete on feed.pending execute function refuse()`);
  const { id } = await call(api.createPost, { body: { text: "Stuck" } });
  await untilGroup("0 \\| +1 ");
  expect(JSON.parse(await events("dead", "--json"))).toMatchObject([
    {
      group: "feed.timelines",
      topic: "feed.fanouts",
      reason: "Not today",
      value: expect.stringContaining(id),
    },
  ]);

  await psql("drop function refuse cascade");
  expect(await events("replay", "feed.timelines")).toBe("Replayed 1 to feed.timelines.");
  await until("the fan-out", async () =>
    (await psql("select from feed.pending")).stdout.includes("(0 rows)"),
  );
  await untilGroup("0 \\| +0 ");
});
