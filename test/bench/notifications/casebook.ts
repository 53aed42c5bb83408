// The notification service as `npm start` runs it, with Kafka and all its consumers, and one setting changed: its
// SMS go to an instant provider in another process. Each user has a verified phone.
import { randomBytes } from "node:crypto";
import { SERVE_ENV } from "@casebook/infra/bundle";
import { notifications } from "@casebook/notifications";
import { connect } from "@casebook/platform/api";
import { enrol, operatorToken } from "@casebook/platform/identity";
import { type Setup, scratchDatabase } from "@casebook/platform/lab";
import { catchUpRoute } from "@casebook/platform/service";
import { bundled, compiled, startProcess, watchMemory } from "../processes.ts";

export const PEERS = new URL("peers.ts", import.meta.url);
/** IDs are this followed by six digits, and so as long as those that accounts gives out. */
export const ID_PREFIX = "100000000000";

type Seen = { calls: number; ids: number; lastAtMs: number; latenessMs: number[] };

export async function startNotifications(setup: Setup, users: number) {
  const { db } = await scratchDatabase(setup, notifications);
  const pool = db.$client;
  await enrol(
    db,
    Array.from({ length: users }, (_, n) => ({
      id: ID_PREFIX + String(n).padStart(6, "0"),
      handle: `user${n}`,
    })),
  );
  await pool.query(`
    insert into notifications.contacts (user_id, channel, address, verified, sandboxed)
    select id, 'sms', '+9990' || right(id::text, 7), true, false from platform.users`);
  await pool.query("vacuum analyze notifications.contacts, platform.users");

  const { url: providerUrl } = await startProcess(setup, await compiled(PEERS), ["provider"], {});
  const provider = {
    url: providerUrl,
    forget: async () => (await fetch(providerUrl, { method: "DELETE" })).text(),
    seen: async (): Promise<Seen> => JSON.parse(await (await fetch(providerUrl)).text()),
  };

  const secret = randomBytes(32).toString("hex");
  const { url, child } = await startProcess(setup, await bundled(setup), ["notifications"], {
    ...SERVE_ENV,
    DATABASE_URL: await setup.scratch.url("postgres"),
    KAFKA_BROKERS: await setup.scratch.url("kafka"),
    CASEBOOK_SECRET: secret,
    NOTIFICATIONS_ORIGIN: "https://casebook.example",
    NOTIFICATIONS_TWILIO_URL: providerUrl,
    NOTIFICATIONS_TWILIO_SID: `AC${"0".repeat(32)}`,
    NOTIFICATIONS_TWILIO_TOKEN: "token",
    NOTIFICATIONS_SMS_FROM: "+15005550006",
  });
  await connect(url, await operatorToken(secret))(catchUpRoute);
  return { url, pool, provider, token: () => operatorToken(secret), peakMb: watchMemory(setup, child) };
}
