// Servers that the environment names. Services ride out an outage without a word to the terminal, so a wrong
// address is caught here, before they start.
import { Blobs, blobsAt, bucketSettings, locationOf } from "@casebook/platform/blobs";
import { openDb } from "@casebook/platform/db";
import { openEventLog } from "@casebook/platform/events";
import { createLog, type Defer, Fixable, Teardown } from "@casebook/platform/flow";
import { openRedis } from "@casebook/platform/redis";
import { eventLogSettings, readSettings } from "@casebook/platform/service";
import { namespace } from "./blobs.ts";

const log = createLog("launcher", "silent");

const PINGS = {
  async DATABASE_URL(url: string, defer: Defer) {
    const pool = openDb(url).$client;
    defer(() => pool.end());
    await pool.query("select");
  },
  async REDIS_URL(url: string, defer: Defer) {
    const redis = await openRedis(url, log, { commandTimeout: 2000, socketTimeout: 2000 });
    defer(() => redis.disconnect());
    await redis.ping();
    // A node of a Cluster would answer a ping, and then refuse most keys.
    if (!redis.isCluster && /^cluster_enabled:1/m.test(await redis.info("cluster")))
      throw new Fixable("The server at REDIS_URL is part of a Redis Cluster: add ?cluster to the URL.");
  },
  async KAFKA_BROKERS(_brokers: string, defer: Defer) {
    const eventLog = await openEventLog(readSettings(eventLogSettings, process.env), log);
    defer(() => eventLog.close());
    await eventLog.ping();
  },
  async S3_BUCKET(location: string) {
    const blobs = await Blobs.open(blobsAt(location, namespace(), "launcher"));
    await blobs.read("nothing");
  },
};

export type Setting = keyof typeof PINGS;

/** Returns the server that `setting` names, once it has answered, or undefined if it names none. */
export async function outsideServer(setting: Setting): Promise<{ url: string } | undefined> {
  const url =
    setting === "S3_BUCKET" ? locationOf(readSettings(bucketSettings, process.env)) : process.env[setting];
  if (!url) return undefined;
  await Teardown.after((defer) => PINGS[setting](url, defer)).catch((cause) => {
    if (cause instanceof Fixable) throw cause;
    throw new Fixable(
      `The server at ${setting} did not let Casebook in: check its address, password and certificate, or unset ${setting}.`,
      { cause },
    );
  });
  return { url };
}
