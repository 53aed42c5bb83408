// HTTP to URLs that users supply. The check is made where a connection is opened, and the address that was checked
// is the one that is dialled, so neither a redirect nor a name that changes its answer can reach a private host.
import { lookup } from "node:dns/promises";
import { isIP, type Socket } from "node:net";
import { promisify } from "node:util";
import { Agent, buildConnector } from "undici";
import { isPublic } from "./addresses.ts";

/** For each address. A host that has several gets a few tries. */
const CONNECT_MS = 5000;
const MAX_ADDRESSES = 4;

export interface Egress {
  /** Origins that may be private, as `URL.origin` writes them. Asked at each new connection, so a Set may grow. */
  allow?: { has(origin: string): boolean };
  resolve?(hostname: string): Promise<string[]>;
  /** `hostname` is an address that has passed. `host` is still the URL's, which a certificate must match. */
  dial?(target: buildConnector.Options): Promise<Socket | null>;
}

class Forbidden extends Error {}

/** Whether the guard refused the request. `fetch` gives the refusal as its error's cause. */
export const isForbidden = (error: unknown): boolean =>
  error instanceof Forbidden || (error instanceof Error && isForbidden(error.cause));

const addressesOf = async (hostname: string) =>
  (await lookup(hostname, { all: true })).map(({ address }) => address);

/** A dispatcher for undici. Close it when done. */
export function guardedAgent(
  { allow, resolve = addressesOf, dial = promisify(buildConnector({ timeout: CONNECT_MS })) }: Egress = {},
  options: Omit<Agent.Options, "connect"> = {},
): Agent {
  async function connect(target: buildConnector.Options): Promise<Socket> {
    const { protocol, host, hostname } = target;
    const addresses = isIP(hostname) ? [hostname] : await resolve(hostname);
    // The message names no address: it may reach the user, who is not to learn what private names resolve to.
    if (!allow?.has(`${protocol}//${host}`) && !addresses.every(isPublic))
      throw new Forbidden(`${host} is not a public address`);

    let failure: unknown = new Error(`${hostname} has no address`);
    // IPv4 first, as a route to IPv6 is the more often missing.
    for (const address of addresses.toSorted((a, b) => isIP(a) - isIP(b)).slice(0, MAX_ADDRESSES)) {
      try {
        const socket = await dial({ ...target, hostname: address });
        if (socket) return socket;
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  return new Agent({
    ...options,
    connect: (target, done) =>
      void connect(target).then(
        (socket) => done(null, socket),
        (error) => done(error, null),
      ),
  });
}
