// The client against a socket that the test plays, for what a sound server and network never do.
import { EventEmitter } from "node:events";
import { afterTest } from "@casebook/platform/testing";
import { expect, test, vi } from "vitest";
import { device, textsOf } from "./testing.ts";

function played(options) {
  vi.useFakeTimers();
  afterTest(() => vi.useRealTimers());
  const sockets = [];
  class Socket extends EventEmitter {
    sent = [];
    addEventListener = this.on;
    constructor(url) {
      super();
      this.url = url;
      sockets.push(this);
    }
    send = (frame) => this.sent.push(JSON.parse(frame));
    close() {}
    say = (...notices) => this.emit("message", { data: JSON.stringify(notices) });
  }
  return {
    sockets,
    ...device({ url: "http://127.0.0.1:1" }, { token: "secret" }, { WebSocket: Socket, ...options }),
  };
}

const upTo = (...versions) => ({
  type: "entries",
  items: versions.map((version) => ({ type: "message", conversationId: "1", version, text: `m${version}` })),
  cursor: String(versions.at(-1)),
  more: false,
});

test("a silent connection is pinged, then given up, and what it left unanswered is sent again in order", async () => {
  const { sockets, client } = played();
  const sends = ["one", "two", "three"].map((text) => client.send("1", text));
  sockets[0].say(upTo(7));
  sockets[0].say({ type: "ack", ref: 1, seq: 8 });
  vi.advanceTimersByTime(46_000);
  expect(sockets[0].sent.at(-1).type).toBe("ping");
  expect(sockets[1].url).toBe("ws://127.0.0.1:1/api/chat/socket?cursor=7");

  sockets[1].say(upTo(8));
  expect(sockets[1].sent).toEqual(sockets[0].sent.slice(1, 3));
  sockets[1].say({ type: "ack", ref: 2, seq: 9 }, { type: "error", ref: 3, status: 404, detail: "No." });
  expect(await Promise.all(sends.map((sent) => sent.catch(({ status }) => status)))).toEqual([8, 9, 404]);
});

test("an entry is handed over once, even if it comes again, or late on a socket that was given up", () => {
  const { sockets, entries } = played();
  sockets[0].say(upTo(1, 2));
  sockets[0].emit("close", { code: 1006 });
  vi.advanceTimersByTime(250);
  sockets[0].say(upTo(4));
  sockets[1].say(upTo(2, 3));
  expect(textsOf(entries)).toEqual(["m1", "m2", "m3"]);
});

test("a large group's messages are marked as delivered seldom, and a closed client leaves no timer", () => {
  const { sockets, client } = played({ receipts: true });
  const marks = () => sockets[0].sent.filter(({ type }) => type === "delivered").map(({ seq }) => seq);
  for (let seq = 1; seq <= 31; seq++) {
    const { items } = upTo(seq);
    sockets[0].say({ ...upTo(seq), items: [{ ...items[0], seq }], cursor: `0_1-${seq}` });
    vi.advanceTimersByTime(1000);
    if (seq === 14) expect(marks()).toEqual([]);
  }
  expect(marks()[0]).toBeGreaterThanOrEqual(15);
  client.close();
  expect(vi.getTimerCount()).toBe(0);
});

test("a message that would cost the socket is refused before it is sent", async () => {
  await expect(played().client.send("1", "x".repeat(70_000))).rejects.toMatchObject({ status: 413 });
});
