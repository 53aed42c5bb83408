// Casebook's chat and its peer, each behind its own client, and made to look alike.
import { randomBytes, randomUUID } from "node:crypto";
import { chat } from "@casebook/chat";
import { api } from "@casebook/chat/api";
import { ChatClient } from "@casebook/chat/client";
import { SERVE_ENV } from "@casebook/infra/bundle";
import { connect } from "@casebook/platform/api";
import { concurrently, newUsers, type Setup, scratchDatabase } from "@casebook/platform/lab";
import { io } from "socket.io-client";
import { WebSocket } from "ws";
import { bundled, compiled, startProcess } from "../processes.ts";

export interface Seat {
  id: string;
  token: string;
  conversationId: string;
}

export interface Device {
  send(text: string): Promise<unknown>;
  close(): void;
}

export interface Contestant {
  start(): ReturnType<typeof startProcess>;
  /** Resolves once it is listening. `hear` gets the texts that others send. */
  connect(url: string, seat: Seat, hear: (text: string) => void): Promise<Device>;
  stored(): Promise<number>;
}

/** Makes `users` users, in conversations of `size`. */
export async function contestants(setup: Setup, users: number, size: number) {
  const { db } = await scratchDatabase(setup, chat);
  const pool = db.$client;
  await pool.query(`
    create table peer_messages (
      conversation_id bigint, seq bigserial, user_id bigint not null, text text not null,
      at timestamptz not null default now(), primary key (conversation_id, seq))`);
  const count = async (rows: string) =>
    Number((await pool.query(`select count(*) from ${rows}`)).rows[0].count);

  const secret = randomBytes(32).toString("hex");
  const env = {
    ...SERVE_ENV,
    DATABASE_URL: await setup.scratch.url("postgres"),
    REDIS_URL: await setup.scratch.url("redis"),
    // Everyone is online, so no event is sent, and a quick run need not wait for Kafka to start.
    ...(setup.quick
      ? { CASEBOOK_STREAMS_URL: await setup.scratch.url("streams") }
      : { KAFKA_BROKERS: await setup.scratch.url("kafka") }),
    CASEBOOK_SECRET: secret,
    CASEBOOK_DRAIN_MS: "0",
  };
  const [bundle, peer] = [await bundled(setup), await compiled(new URL("peers.ts", import.meta.url))];

  const casebook: Contestant = {
    start: () => startProcess(setup, bundle, ["chat"], env),
    stored: () => count("chat.entries where type = 'message'"),
    connect: (origin, { id, token, conversationId }, hear) =>
      new Promise((resolve) => {
        const client = new ChatClient({
          origin,
          token,
          WebSocket,
          cursor: "now",
          receipts: false,
          onEntries(entries) {
            for (const entry of entries)
              if (entry.type === "message" && entry.userId !== id) hear(entry.text ?? "");
          },
          onState(state) {
            if (state !== "live") throw new Error(`A device is ${state}`);
            resolve({ send: (text) => client.send(conversationId, text), close: () => client.close() });
          },
        });
      }),
  };

  const socketIo: Contestant = {
    start: () => startProcess(setup, peer, ["socket.io"], env),
    stored: () => count("peer_messages"),
    connect: (url, { id: userId, conversationId }, hear) =>
      new Promise((resolve, reject) => {
        const auth = { userId, conversationId };
        const socket = io(url, { auth, transports: ["websocket"], forceNew: true, reconnection: false });
        socket.on("message", (message) => hear(message.text)).on("connect_error", reject);
        socket.on("connect", () =>
          resolve({
            send: (text) => socket.emitWithAck("send", { clientId: randomUUID(), text }),
            close: () => socket.close(),
          }),
        );
      }),
  };

  const first = await casebook.start();
  const seats: Seat[] = (await newUsers(db, secret, users)).map((user) => ({ ...user, conversationId: "" }));
  await concurrently(users / size, 8, async (n) => {
    const group = seats.slice(n * size, (n + 1) * size);
    const body = { members: group.map((seat) => seat.id) };
    const { id } = await connect(first.url, group[0]?.token)(api.createConversation, { body });
    for (const seat of group) seat.conversationId = id;
  });
  await first.child.stop();
  return { casebook, socketIo, seats, pool };
}
