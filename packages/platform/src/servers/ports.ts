// Ports for local servers. They lie below the ephemeral range, where the kernel never hands one to an
// outgoing connection while its server is being restarted.
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { Fixable } from "../flow/index.ts";

const RANGE = /^(\d{4,5})-(\d{4,5})$/;

/** A port is free between being picked and being bound, so stacks that start side by side need ranges of their own. */
function portRange(): [first: number, last: number] {
  const [, first = 0, last = 0] =
    RANGE.exec(process.env.CASEBOOK_PORT_RANGE || "20000-31999")?.map(Number) ?? [];
  if (first < last && last < 2 ** 16) return [first, last];
  throw new Fixable("CASEBOOK_PORT_RANGE must be a range such as 20000-31999.");
}

const handedOut = new Set<number>();

export async function isFree(port: number): Promise<boolean> {
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
    await once(server.close(), "close");
    return true;
  } catch {
    return false;
  }
}

export async function freePort(avoid: number[] = []): Promise<number> {
  const [first, last] = portRange();
  for (let tries = 0; tries < 1000; tries++) {
    const port = randomInt(first, last + 1);
    if (handedOut.has(port) || avoid.includes(port)) continue;
    handedOut.add(port);
    if (await isFree(port)) return port;
  }
  throw new Fixable(`No port from ${first} to ${last} is free: set CASEBOOK_PORT_RANGE to others.`);
}

export async function accepts(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
