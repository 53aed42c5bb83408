// The gateway: one address for every service. A request passes the door, which checks the caller and the limits,
// and `/api/<service>/…` then goes to a ready instance of that service.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { every } from "@casebook/platform/flow";
import { limitSettings, openLimiter } from "@casebook/platform/limits";
import { count, countersFrom, defineService, httpOrigin, port } from "@casebook/platform/service";
import { z } from "zod";
import { AccessLog } from "./access-log.ts";
import { networks } from "./addresses.ts";
import { Balancer } from "./balancer.ts";
import { Connections } from "./connections.ts";
import { Door } from "./door.ts";
import { ReverseProxy } from "./proxy.ts";
import { directory, routes } from "./routes.ts";
import { requests, shortUrls, sockets } from "./routing.ts";
import { Rules } from "./rules.ts";
import { Traffic } from "./traffic.ts";

const list = z.string().transform((text) => text.split(",").map((item) => item.trim()));
const upstream = z
  .string()
  .regex(/^[a-z]{1,32}=/, "must be a list such as orders=http://10.0.0.5:3000")
  .transform((text) => ({ service: text.split("=")[0] ?? "", url: text.slice(text.indexOf("=") + 1) }))
  .pipe(z.object({ service: z.string(), url: httpOrigin }));

export const gateway = defineService({
  name: "gateway",
  config: limitSettings.extend({
    GATEWAY_LIMITS: z.string().default(fileURLToPath(new URL("../rules/limits.yaml", import.meta.url))),
    GATEWAY_TRUSTED_PROXIES: list.pipe(networks).optional(),
    GATEWAY_UPSTREAMS: list.pipe(z.array(upstream)).optional(),
    GATEWAY_TIMEOUT_MS: count.default(30_000),
    GATEWAY_ACCESS_LOG: z.string().optional(),
    /** Set when the gateway holds the origin of short URLs, which it does for several shorteners. */
    GATEWAY_SHORT_PORT: port.optional(),
    /** npm runs scripts in the checkout, and says here where the person really is. */
    INIT_CWD: z.string().default(""),
  }),
  async start(context) {
    const { config, identity, instances, forwarding, metrics, log } = context;
    const rules = await Rules.open(resolve(config.INIT_CWD, config.GATEWAY_LIMITS), log);
    const { limiter, sharing } = await openLimiter(context);
    const accessLog = config.GATEWAY_ACCESS_LOG ? new AccessLog(config.GATEWAY_ACCESS_LOG, log) : undefined;
    const traffic = new Traffic(accessLog, context.timings);
    countersFrom(metrics, "gateway_requests_total", "Requests answered", "status", traffic.statuses);

    const trusted = config.GATEWAY_TRUSTED_PROXIES;
    const door = new Door({ identity, rules, limiter, trusted, witness: traffic.witness, log });
    const balancer = new Balancer(instances, config.GATEWAY_UPSTREAMS);
    const connections = new Connections(
      instances,
      config.GATEWAY_TIMEOUT_MS,
      (url) => balancer.avoid(url),
      log,
    );
    const proxy = new ReverseProxy(balancer, connections, forwarding, log);

    const shortPort = config.GATEWAY_SHORT_PORT;
    const ageing = every(60_000, "Ageing the hot keys", log, async () => traffic.rotate());
    return {
      intercept: requests(door, proxy, balancer),
      upgrade: sockets(door, proxy),
      secondOrigin: shortPort ? { port: shortPort, listener: shortUrls(door, proxy) } : undefined,
      routes: routes(rules, traffic, balancer),
      fallback: directory(balancer),
      workers: [connections, rules, sharing, ageing, ...(accessLog ? [accessLog] : [])],
    };
  },
});
