// Three ways to hear of a message, from the same cursor. Polling pays for every silence and still waits. A long
// poll is as quick as a socket, but pays for a request each time. A socket pays once.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { Agent, get } from "node:http";
import type { Socket } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import {
  atLeast,
  atMost,
  type Experiment,
  newUsers,
  quantile,
  scratchDatabase,
  seededRandom,
} from "@casebook/platform/lab";
import { startService } from "@casebook/platform/service";
import { WebSocket } from "ws";
import { api, type Entry, type Notice, SOCKET_PATH } from "../src/api.ts";
import { chat } from "../src/index.ts";

interface Listener {
  url: string;
  headers: Record<string, string>;
  cursor: string;
  /** Each request tells of the connection that it used. */
  requested(socket: Socket): void;
  hear(entries: Entry[]): void;
  /** Aborted once every message has been heard. */
  done: AbortSignal;
}

const polling = (wait: number, pauseMs: number) => async (listener: Listener) => {
  const agent = new Agent({ keepAlive: true });
  for (let { cursor } = listener; ; await sleep(pauseMs)) {
    const url = `${listener.url}${api.sync.path}?cursor=${cursor}&wait=${wait}`;
    const [response] = await once(get(url, { agent, headers: listener.headers }), "response");
    listener.requested(response.socket);
    const page = api.sync.response.parse(await json(response));
    listener.hear(page.items);
    if (listener.done.aborted) return agent.destroy();
    cursor = page.cursor;
  }
};

async function socket({ url, headers, cursor, requested, hear, done }: Listener) {
  const opened = new WebSocket(`${url}${SOCKET_PATH}?cursor=${cursor}`, { headers })
    .on("upgrade", (response) => requested(response.socket))
    .on("message", (data) => {
      const notices: Notice[] = JSON.parse(String(data));
      hear(notices.flatMap((notice) => (notice.type === "entries" ? notice.items : [])));
    });
  await once(done, "abort");
  opened.terminate();
}

export const transports: Experiment = async (setup) => {
  const [devices, messages, gapMs, pollMs] = setup.quick ? [3, 8, 40, 20] : [20, 8, 600, 250];
  const { db } = await scratchDatabase(setup, chat);
  const secret = randomBytes(32).toString("hex");
  const { url, stop } = await startService(chat, {
    DATABASE_URL: await setup.scratch.url("postgres"),
    REDIS_URL: await setup.scratch.url("redis"),
    CASEBOOK_STREAMS_URL: await setup.scratch.url("streams"),
    CASEBOOK_SECRET: secret,
    CASEBOOK_DRAIN_MS: "0",
    LOG_LEVEL: "error",
  });
  setup.defer(stop);
  const users = await newUsers(db, secret, devices);
  const random = seededRandom(1);

  const arm = (listen: (listener: Listener) => Promise<void>) => async () => {
    const [sockets, delaysMs] = [new Set<Socket>(), [] as number[]];
    let requests = 0;
    async function converse({ id, token }: { id: string; token: string }) {
      const call = connect(url, token);
      const params = await call(api.createConversation, { body: { members: [id] } });
      const { cursor } = await call(api.sync, { query: { cursor: "now" } });
      const sentAtMs: number[] = [];
      const done = new AbortController();
      let heard = 0;
      const listening = listen({
        url,
        headers: { authorization: `Bearer ${token}` },
        cursor,
        done: done.signal,
        requested(socket) {
          requests++;
          sockets.add(socket);
        },
        hear(entries) {
          for (const entry of entries) {
            assert.equal(entry.type === "message" && entry.seq, ++heard);
            delaysMs.push(performance.now() - (sentAtMs[heard - 1] ?? Number.NaN));
          }
          if (heard === messages) done.abort();
        },
      });
      for (let i = 0; i < messages; i++) {
        await sleep(gapMs * (0.5 + random()));
        sentAtMs.push(performance.now());
        await call(api.sendMessage, {
          params,
          body: { clientId: `m${i}`, text: "See you at the usual place at noon?" },
        });
        await until("the message to be heard", () => heard > i);
      }
      await listening;
    }
    await Promise.all(users.map(converse));
    const bytes = [...sockets].reduce((sum, socket) => sum + socket.bytesRead + socket.bytesWritten, 0);
    return {
      "median ms": quantile(delaysMs, 0.5),
      "p99 ms": quantile(delaysMs, 0.99),
      "requests a message": requests / delaysMs.length,
      "bytes a message": bytes / delaysMs.length,
    };
  };

  return {
    method: `${devices} devices each get ${messages} messages, about ${gapMs} ms apart. Polls are ${pollMs} ms apart. Times run from before the send; bytes are those of the listening connection, both ways, with its headers and handshake.`,
    arms: { polling: arm(polling(0, pollMs)), "long polling": arm(polling(25, 0)), WebSocket: arm(socket) },
    claims(median) {
      const times = (arm: string, other: string, metric: string) =>
        median(arm, metric) / median(other, metric);
      return [
        atMost("count", "Long polls a message", median("long polling", "requests a message"), 1),
        atMost(
          "count",
          "A socket's requests a message",
          median("WebSocket", "requests a message"),
          1 / messages,
        ),
        atLeast(
          "count",
          "Long polling's bytes over a socket's",
          times("long polling", "WebSocket", "bytes a message"),
          1.5,
        ),
        atLeast("timing", "Polling's delay over a socket's", times("polling", "WebSocket", "median ms"), 5),
      ];
    },
  };
};
