// The promise: every acknowledged message reaches every member's every device, once and in order. One instance
// is a process of its own, and so is Redis, so that both can really be killed.
import { join } from "node:path";
import { until } from "@casebook/platform/flow";
import { seededRandom } from "@casebook/platform/lab";
import { Child, freePort, Scratch } from "@casebook/platform/servers";
import { afterTest } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { api } from "./api.ts";
import { dueTo, logOf } from "./model.ts";
import { chats, device } from "./testing.ts";

const SEED = Number(process.env.SEED ?? 1);
const ROUNDS = 60;
const SERVE = `
  const { startService } = await import("@casebook/platform/service");
  await startService((await import("./index.ts")).chat, process.env);`;

test(`24 devices on two instances agree with the model, through every fault (seed ${SEED})`, async () => {
  const random = seededRandom(SEED);
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const scratch = new Scratch(afterTest);
  const redis = await scratch.server("redis");
  const { users, crowd, first, env } = await chats(afterTest, { REDIS_URL: redis.url });
  const port = String(await freePort());
  const second = new Child({
    name: "chat",
    command: [process.execPath, "--import=tsx", "--input-type=module", `--eval=${SERVE}`],
    cwd: import.meta.dirname,
    env: { ...env, REDIS_URL: redis.url, CASEBOOK_LISTEN_PORT: port },
    logFile: join(scratch.directory, "chat.log"),
    isReady: async () => (await fetch(`http://127.0.0.1:${port}/readyz`)).ok,
  });
  afterTest(() => second.stop());
  await second.start();

  const people = await users(8);
  const [owner, ...others] = people;
  const ids = others.map(({ id }) => id);
  const groups = [
    await owner.start([ids[0]]),
    await owner.start(ids.slice(0, 4)),
    await owner.start([...ids.slice(3), ...(await crowd(95))].slice(0, 99)), // At 100: the next join makes it large.
    await owner.start([...ids, ...(await crowd(200))]),
  ];

  const devices = [];
  for (const person of [...people, ...people, ...people]) {
    const ports = [new URL(first.url).port, port];
    const own = { person, sockets: [], onTheWire: [] };
    let turn = devices.length;
    class Wandering extends WebSocket {
      constructor(url, protocols) {
        super(url.replace(/:\d+/, `:${ports[turn++ % 2]}`), protocols);
        own.sockets.push(this);
        this.on("message", (data) =>
          own.onTheWire.push(...JSON.parse(data).flatMap(({ items }) => items ?? [])),
        );
      }
    }
    devices.push({
      ...own,
      ...device(first, await person.otherDevice(), { WebSocket: Wandering, receipts: true }),
    });
  }
  await Promise.all(devices.map(({ live }) => live()));

  const sends = [];
  function send(from, { id }, text) {
    const result = from.client.send(id, text, text).catch((problem) => {
      expect(problem.status).toBe(404);
    });
    sends.push({ from, id, text, result });
    return result;
  }
  const killed = { redis: redis.child.pid, instance: second.pid };
  for (let round = 0; round < ROUNDS; round++) {
    const results = Array.from({ length: 5 }, () => [pick(devices), pick(groups)]).flatMap(([from, group]) =>
      [1, 2, 3].map(() => send(from, group, `m${sends.length}`)),
    );
    const earlier = pick(sends);
    earlier.resent = earlier.result.then(
      (seq) => seq && earlier.from.client.send(earlier.id, "resent", earlier.text),
    );

    const [params, userId] = [pick(groups.slice(1)), pick(ids)];
    if (random() < 0.6) await owner.call(api.addMembers, { params, body: { members: [userId] } });
    else await owner.call(api.removeMember, { params: { ...params, userId } });

    // These fall while sends are in flight, so some are committed and never acknowledged.
    if (round % 2 === 0) sends.at(-1).from.sockets.at(-1).terminate();
    if (round === 15) process.kill(killed.redis, "SIGKILL");
    if (round === 40) process.kill(killed.instance, "SIGKILL");
    await Promise.race(results);
  }
  for (const sent of sends) {
    sent.seq = await sent.result;
    if (sent.resent) expect(await sent.resent).toBe(sent.seq);
  }
  for (const child of [redis.child, second]) await until(`${child.name} to be back`, () => child.isReady());
  expect([redis.child.pid === killed.redis, second.pid === killed.instance]).toEqual([false, false]);

  for (const params of groups) {
    await owner.call(api.addMembers, { params, body: { members: ids } }).catch(() => {});
    const acknowledged = sends.filter(({ id, seq }) => id === params.id && seq);
    const end = await owner.say(params, "the end");
    const members = params.ownerId ? people : people.slice(0, 2);
    const hasEnded = ({ person, entries }) =>
      !members.includes(person) || logOf(entries, params.id).at(-1)?.seq === end;
    await until("every device to reach the end", () => devices.every(hasEnded));

    // The owner is always a member, so what one of their devices has is the whole log.
    const log = logOf(devices[0].entries, params.id);
    const messages = log.filter(({ type }) => type === "message").slice(0, -1);
    expect(acknowledged.length).toBeGreaterThan(20);
    expect(log.map(({ version }) => version)).toEqual(log.map((_, i) => i + 1));
    expect(messages.map(({ seq, text }) => [seq, text])).toEqual(
      acknowledged.toSorted((a, b) => a.seq - b.seq).map(({ text }, i) => [i + 1, text]),
    );
    for (const own of devices) {
      const seqs = acknowledged.filter(({ from }) => from === own).map(({ seq }) => seq);
      expect(seqs).toEqual(seqs.toSorted((a, b) => a - b));
      expect(logOf(own.entries, params.id)).toEqual(dueTo(own.person.id, log));
      expect(logOf(own.onTheWire, params.id)).toEqual(logOf(own.entries, params.id));
    }
  }
}, 120_000);
