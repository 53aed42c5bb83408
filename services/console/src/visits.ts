// A page cannot see a redirect from another origin, and must not follow it out of the machine. So the console
// visits a short URL for it, on an instance's own port, and tells what came back.
import type { IncomingMessage } from "node:http";
import { unavailable } from "@casebook/platform/api";
import type { Forwarding, Instances } from "@casebook/platform/service";
import { SHORT_PREFIX } from "@casebook/shortener/api";

const REFERRERS = ["https://news.example/", "https://blog.example/", "https://news.example/top", ""];

export type Visit = ReturnType<typeof visitor>;

export const visitor =
  (instances: Instances, forwarding: Forwarding) =>
  async ({ code, visitor }: { code: string; visitor: number }, req: IncomingMessage) => {
    const headers = {
      ...forwarding.headersFor(forwarding.clientAddress(req)),
      "user-agent": `Demo browser ${visitor}`,
      referer: REFERRERS[visitor % REFERRERS.length] ?? "",
    };
    for (const { url } of instances.alive.filter(({ service }) => service === "shortener")) {
      const request = { headers, redirect: "manual", signal: AbortSignal.timeout(5000) } as const;
      const response = await fetch(`${url}${SHORT_PREFIX}/${code}`, request).catch(() => undefined);
      if (!response) continue;
      await response.body?.cancel();
      return {
        status: response.status,
        location: response.headers.get("location"),
        served: response.headers.get("server-timing"),
      };
    }
    throw unavailable("No instance of shortener is ready.");
  };
