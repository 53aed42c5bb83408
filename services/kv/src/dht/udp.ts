// A Kademlia node's host on a UDP port. Anyone can send it anything, so each packet is checked before the node sees it,
// and the addresses in one can only be of this machine: no packet can make it call another.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import type { Host, Receiver } from "@casebook/simulation";
import { z } from "zod";

/** With its escapes, it must fit in one packet. */
export const MAX_VALUE_CHARACTERS = 1000;

const id = z.string().regex(/^[\da-f]{40}$/);
const value = z.string().max(MAX_VALUE_CHARACTERS);
export const address = z
  .string()
  .regex(/^127\.0\.0\.1:[1-9]\d{0,4}$/)
  .refine((text) => Number(text.split(":")[1]) < 2 ** 16);

const ask = z.discriminatedUnion("type", [
  z.object({ sender: id, type: z.literal("ping") }),
  z.object({ sender: id, type: z.enum(["find-node", "find-value"]), key: id }),
  z.object({ sender: id, type: z.literal("store"), key: id, value, lifeMs: z.number().positive() }),
]);
const answer = z.object({
  sender: id,
  contacts: z.array(z.object({ id, address })).max(20),
  value: value.optional(),
  isStored: z.boolean().optional(),
});
const packet = z.object({
  version: z.literal(1),
  message: z.union([z.object({ id: z.int(), ask }), z.object({ id: z.int(), answer })]),
});

function parse(bytes: Buffer) {
  try {
    return packet.parse(JSON.parse(bytes.toString())).message;
  } catch {
    return undefined;
  }
}

export async function udpHost(report: Host["report"]) {
  const socket = createSocket("udp4").bind(0, "127.0.0.1");
  await once(socket, "listening");
  let [receiver, isOpen]: [Receiver<unknown> | undefined, boolean] = [undefined, true];
  const counts = { dropped: 0 };

  socket.on("error", report).on("message", (bytes, sender) => {
    const [message, from] = [parse(bytes), address.safeParse(`${sender.address}:${sender.port}`).data];
    if (message && from) receiver?.receive(from, message);
    else counts.dropped++;
  });
  const host: Host = {
    name: `127.0.0.1:${socket.address().port}`,
    nowMs: Date.now,
    random: Math.random,
    report,
    after(ms, run) {
      const timer = setTimeout(() => isOpen && run(), ms).unref();
      return () => clearTimeout(timer);
    },
    send(to, _channel, message) {
      if (isOpen)
        socket.send(JSON.stringify({ version: 1, message }), Number(to.split(":")[1]), "127.0.0.1", () => {});
      return isOpen;
    },
    listen(_channel, listener) {
      receiver = listener;
    },
  };
  function close() {
    if (isOpen) socket.close();
    isOpen = false;
  }
  return { host, counts, close };
}
