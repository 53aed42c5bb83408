// The peer's process: Socket.IO with its Redis adapter, and one INSERT for each message, which is broadcast and
// acknowledged once it has committed.
import { createServer } from "node:http";
import { createAdapter } from "@socket.io/redis-adapter";
import { Redis } from "ioredis";
import pg from "pg";
import { Server } from "socket.io";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const redis = new Redis(process.env.REDIS_URL ?? "", { enableAutoPipelining: true });
const server = createServer((_req, res) => res.end());
const io = new Server(server, {
  adapter: createAdapter(redis, redis.duplicate()),
  transports: ["websocket"],
});

// Its performance guide advises dropping the handshake's request, to save memory.
io.engine.on("connection", (connection) => {
  connection.request = null;
});

io.on("connection", (socket) => {
  const { userId, conversationId } = socket.handshake.auth;
  void socket.join(conversationId);
  socket.on("send", async ({ clientId, text }, acknowledge) => {
    const { rows } = await pool.query({
      name: "send",
      text: "insert into peer_messages (conversation_id, user_id, text) values ($1, $2, $3) returning seq, at",
      values: [conversationId, userId, text],
    });
    socket.to(conversationId).emit("message", { conversationId, userId, clientId, text, ...rows[0] });
    acknowledge(rows[0].seq);
  });
});

server.listen(Number(process.env.CASEBOOK_LISTEN_PORT), "127.0.0.1");
