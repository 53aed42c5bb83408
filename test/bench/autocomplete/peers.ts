// The peers' process: `peers.ts NAME`. Each peer is written as its library's documentation would have it.
import { createServer } from "node:http";
import fastify from "fastify";
import { Redis } from "ioredis";

const host = "127.0.0.1";
const port = Number(process.env.CASEBOOK_LISTEN_PORT);

const peers: Record<string, () => unknown> = {
  /** The limit of Node: one answer of the average size, whatever is asked. */
  bare() {
    const answer = process.env.ANSWER ?? "";
    const headers = {
      "content-type": "application/json",
      "content-length": answer.length,
      "cache-control": "no-store",
    };
    return createServer((_req, res) => res.writeHead(200, headers).end(answer)).listen(port, host);
  },

  /** Each prefix's answer is stored as JSON, so it is one GET and nothing to rank or serialize. */
  fastify() {
    const redis = new Redis(process.env.REDIS_URL ?? "", { enableAutoPipelining: true });
    return fastify()
      .get<{ Querystring: { q: string } }>("/api/autocomplete/suggestions", async (request, reply) => {
        const answer = await redis.get(request.query.q.toLowerCase());
        return answer
          ? reply.type("application/json").header("cache-control", "no-store").send(answer)
          : reply.code(404).send();
      })
      .listen({ port, host });
  },
};

await peers[process.argv[2] ?? ""]?.();
