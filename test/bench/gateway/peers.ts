// The peers' process: `peers.ts NAME`. Each checks a token, with a cache as Casebook has, charges its user in Redis,
// and passes the request on over connections that it keeps open.
import { Agent, createServer } from "node:http";
import fastifyProxy from "@fastify/http-proxy";
import fastifyRateLimit from "@fastify/rate-limit";
import express from "express";
import { createVerifier } from "fast-jwt";
import fastify from "fastify";
import { createProxyMiddleware } from "http-proxy-middleware";
import { Redis } from "ioredis";
import { RateLimiterRedis } from "rate-limiter-flexible";

const host = "127.0.0.1";
const port = Number(process.env.CASEBOOK_LISTEN_PORT);
const { UPSTREAM = "", REDIS_URL = "", CASEBOOK_SECRET = "unused" } = process.env;
const [LIMIT, WINDOW_SECONDS] = [Number(process.env.LIMIT), Number(process.env.WINDOW_SECONDS)];

const verify = createVerifier({ key: CASEBOOK_SECRET, algorithms: ["HS256"], cache: 10_000 });
function userOf(authorization = ""): string | undefined {
  try {
    return verify(authorization.slice("Bearer ".length)).sub;
  } catch {
    return undefined;
  }
}

const peers: Record<string, () => unknown> = {
  /** What stands behind every proxy. */
  upstream() {
    let served = 0;
    const body = JSON.stringify({ id: "7", state: "shipped", items: [{ sku: "A-1", count: 2 }] });
    return createServer((req, res) => {
      if (req.url === "/served") return void res.end(String(served));
      // The gateway's own probes are not requests that it has passed on.
      if (req.url === "/healthz") return void res.end();
      served++;
      res.writeHead(200, { "content-type": "application/json", "content-length": body.length }).end(body);
    }).listen(port, host);
  },

  express() {
    const storeClient = new Redis(REDIS_URL, { enableAutoPipelining: true });
    const limiter = new RateLimiterRedis({ storeClient, points: LIMIT, duration: WINDOW_SECONDS });
    return express()
      .use((req, res, next) => {
        const user = userOf(req.headers.authorization);
        if (!user) return void res.sendStatus(401);
        limiter.consume(user).then(
          ({ remainingPoints }) => {
            res.setHeader("x-ratelimit-remaining", remainingPoints);
            next();
          },
          () => res.sendStatus(429),
        );
      })
      .use(createProxyMiddleware({ target: UPSTREAM, agent: new Agent({ keepAlive: true }) }))
      .listen(port, host);
  },

  async fastify() {
    const app = fastify().decorateRequest("user", "");
    app.addHook("onRequest", (request, reply, done) => {
      const user = userOf(request.headers.authorization);
      if (!user) return void reply.code(401).send();
      request.setDecorator("user", user);
      done();
    });
    await app.register(fastifyRateLimit, {
      redis: new Redis(REDIS_URL, { enableAutoPipelining: true }),
      max: LIMIT,
      timeWindow: 1000 * WINDOW_SECONDS,
      keyGenerator: (request) => request.getDecorator<string>("user"),
    });
    await app.register(fastifyProxy, { upstream: UPSTREAM });
    return app.listen({ port, host });
  },
};

await peers[process.argv[2] ?? ""]?.();
