// Where each kind of request goes once it is through the door. The path is in normal form by now, and goes on as
// it is, so the gateway's rules and the service never disagree about what was asked for.
import type { IncomingMessage, RequestListener } from "node:http";
import { Problem } from "@casebook/platform/api";
import { normalizeUrl } from "@casebook/platform/identity";
import { type Intercept, responseTo, type Upgrade } from "@casebook/platform/service";
import { SHORT_PREFIX } from "@casebook/shortener/api";
import type { Balancer } from "./balancer.ts";
import type { Door } from "./door.ts";
import { withHeaders } from "./headers.ts";
import type { ReverseProxy } from "./proxy.ts";

const serviceOf = (url = "") => /^\/api\/(?!gateway\/)([a-z]{1,32})\//.exec(url)?.[1];
/** Probes are neither limited nor logged. */
const PROBES = new Set(["/healthz", "/readyz", "/metrics"]);
/** Every other path is one of the console's pages or files. */
const NOT_A_PAGE = /^\/(api|openapi\.json|catch-up)([/?]|$)/;

const isPage = ({ url = "" }: IncomingMessage, balancer: Balancer) =>
  !NOT_A_PAGE.test(url) && balancer.services.includes("console");

export const requests =
  (door: Door, proxy: ReverseProxy, balancer: Balancer): Intercept =>
  (req, res, app) => {
    if (PROBES.has(req.url ?? "")) return false;
    const service = serviceOf(req.url) ?? (isPage(req, balancer) && "console");
    void door.enter(req, res, (admitted) => {
      if (service) proxy.forward(service, req, res, admitted);
      else app(req, withHeaders(res, admitted.headers));
    });
    return true;
  };

export const sockets =
  (door: Door, proxy: ReverseProxy): Upgrade =>
  async (req, socket, head) => {
    const service = serviceOf(req.url);
    if (!service) throw new Problem(404, "There is no WebSocket at this path.");
    socket.unshift(head);
    const res = responseTo(req);
    await door.enter(req, res, (admitted) => proxy.forward(service, req, res, admitted, "websocket"));
  };

export const shortUrls =
  (door: Door, proxy: ReverseProxy): RequestListener =>
  (req, res) => {
    // Normalized before the prefix goes on, so that no ".." can climb out of it.
    req.url = SHORT_PREFIX + normalizeUrl(req.url);
    void door.enter(req, res, (admitted) => proxy.forward("shortener", req, res, admitted));
  };
