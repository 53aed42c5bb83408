// The peers' process, and the provider's: `peers.ts NAME…`. Each peer is written as its library's documentation would
// have it.
import { createServer } from "node:http";
import { Queue, Worker } from "bullmq";
import fastify from "fastify";
import { Redis } from "ioredis";
import { Pool } from "undici";

const host = "127.0.0.1";
const port = Number(process.env.CASEBOOK_LISTEN_PORT);
const { QUEUE = "", REDIS_URL = "", PROVIDER = "", WORKERS } = process.env;

type Message = { userId: string; subject: string; body: string };

const connection = () => new Redis(REDIS_URL, { maxRetriesPerRequest: null });

function sender() {
  const pool = new Pool(PROVIDER);
  return async ({ id, data }: { id?: string; data: Message }) => {
    const { statusCode, body } = await pool.request({
      method: "POST",
      path: "/2010-04-01/Accounts/AC/Messages.json",
      headers: {
        authorization: "Basic QUM6dG9rZW4=",
        "content-type": "application/x-www-form-urlencoded",
        "i-twilio-idempotency-token": `${QUEUE} ${id}`,
      },
      body: String(
        new URLSearchParams({ To: data.userId, From: "+15005550006", Body: `${data.subject}\n${data.body}` }),
      ),
    });
    await body.json();
    if (statusCode !== 201) throw new Error(`The provider answered ${statusCode}`);
  };
}

const work = () =>
  new Worker<Message>(QUEUE, sender(), { connection: connection(), concurrency: Number(WORKERS) });

/** The limit of the two HTTP calls: nothing is stored, checked or retried. */
function relay() {
  const send = sender();
  let sent = 0;
  return fastify()
    .post<{ Body: Message }>("/api/notifications/messages", async (request, reply) => {
      const id = String(++sent);
      await send({ id, data: request.body });
      return reply.code(201).send({ id });
    })
    .listen({ port, host });
}

function accept() {
  const defaultJobOptions = {
    attempts: 18,
    backoff: { type: "exponential", delay: 500 },
    removeOnComplete: true,
  };
  const queue = new Queue<Message>(QUEUE, { connection: connection(), defaultJobOptions });
  return fastify()
    .post<{ Body: Message }>("/api/notifications/messages", async (request, reply) =>
      reply.code(201).send({ id: (await queue.add("sms", request.body)).id }),
    )
    .listen({ port, host });
}

/** Accepts everything at once. A GET tells what has come since the last DELETE. A text may name the time it is due. */
function provider() {
  const answer = JSON.stringify({ sid: `SM${"0".repeat(32)}`, status: "queued" });
  const fresh = () => ({ calls: 0, ids: new Set<unknown>(), lastAtMs: 0, latenessMs: [] as number[] });
  let seen = fresh();
  createServer({ keepAliveTimeout: 600_000 }, (req, res) => {
    if (req.method === "DELETE") seen = fresh();
    if (req.method !== "POST") return void res.end(JSON.stringify({ ...seen, ids: seen.ids.size }));
    req.on("data", (form) => {
      const dueAtMs = /Body=due\+(\d+)/.exec(String(form))?.[1];
      if (dueAtMs) seen.latenessMs.push(Date.now() - Number(dueAtMs));
    });
    req.on("end", () => {
      seen.calls++;
      seen.ids.add(req.headers["i-twilio-idempotency-token"]);
      seen.lastAtMs = Date.now();
      res.writeHead(201, { "content-type": "application/json", "content-length": answer.length }).end(answer);
    });
  }).listen(port, host);
}

const peers: Record<string, () => unknown> = {
  provider,
  relay,
  both: () => [work(), accept()],
  producer: accept,
  worker: () => [work(), createServer((_req, res) => res.end()).listen(port, host)],
};

await peers[process.argv[2] ?? ""]?.();
