// The shortener as `npm start` runs it: default settings, Kafka, and its click consumer. Its table is filled
// by SQL before it starts.
import { createHash, randomBytes } from "node:crypto";
import { join } from "node:path";
import { SERVE_ENV } from "@casebook/infra/bundle";
import { connect } from "@casebook/platform/api";
import { operatorToken } from "@casebook/platform/identity";
import { type Setup, scratchDatabase } from "@casebook/platform/lab";
import { freePort } from "@casebook/platform/servers";
import { catchUpRoute } from "@casebook/platform/service";
import { shortener } from "@casebook/shortener";
import { bundled, startProcess, watchMemory } from "../processes.ts";

export const codeOf = (n: number) => createHash("sha256").update(String(n)).digest("base64url").slice(0, 8);
export const targetOf = (code: string) =>
  `https://example.com/articles/${code}/a-title-of-ordinary-length?ref=home`;

export async function startShortener(setup: Setup, links: number) {
  const { db } = await scratchDatabase(setup, shortener);
  const pool = db.$client;
  const codes = Array.from({ length: links }, (_, n) => codeOf(n));
  for (let from = 0; from < links; from += 50_000) {
    const slice = codes.slice(from, from + 50_000);
    await pool.query(
      `insert into shortener.links (code, url, owner_id, fingerprint)
       select code, url, 1 + abs(hashtext(code) % 10000), decode(md5(url), 'hex') from unnest($1::text[], $2::text[]) as link (code, url)`,
      [slice, slice.map(targetOf)],
    );
  }
  await pool.query("vacuum analyze");
  await pool.query("checkpoint");

  const secret = randomBytes(32).toString("hex");
  const shortPort = await freePort();
  const shortOrigin = `http://127.0.0.1:${shortPort}`;
  const env = {
    ...SERVE_ENV,
    DATABASE_URL: await setup.scratch.url("postgres"),
    REDIS_URL: await setup.scratch.url("redis"),
    KAFKA_BROKERS: await setup.scratch.url("kafka"),
    CASEBOOK_SECRET: secret,
    SHORTENER_ORIGIN: shortOrigin,
    SHORTENER_PORT: String(shortPort),
    GATEWAY_SHORT_PORT: String(await freePort()),
    GATEWAY_ACCESS_LOG: join(setup.scratch.directory, "access.log"),
  };
  const bundle = await bundled(setup);
  const { url, child } = await startProcess(setup, bundle, ["shortener"], env);
  const peakMb = watchMemory(setup, child);
  const gateway = {
    url: (await startProcess(setup, bundle, ["gateway"], env)).url,
    shortOrigin: `http://127.0.0.1:${env.GATEWAY_SHORT_PORT}`,
  };
  const catchUp = async () => connect(url, await operatorToken(secret))(catchUpRoute);
  await catchUp();

  /** Runs a query for one number. */
  const count = async (query: string) =>
    Number((await pool.query({ text: query, rowMode: "array" })).rows[0]?.[0]);
  return { url, shortOrigin, gateway, peakMb, codes, secret, db, pool, catchUp, count };
}
