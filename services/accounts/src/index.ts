// Accounts: users sign up and sign in here, and every other service only checks the tokens it issues.
import { IdLease } from "@casebook/platform/db";
import { count, defineService } from "@casebook/platform/service";
import { z } from "zod";
import { Devices } from "./devices.ts";
import { hashingQueue } from "./passwords.ts";
import { routes } from "./routes.ts";
import * as tables from "./schema.ts";
import { Throttle } from "./throttle.ts";
import { Users } from "./users.ts";

export const accounts = defineService({
  name: "accounts",
  migrations: new URL("../migrations", import.meta.url),
  config: z.object({
    /** Two of the four threads in Node's pool, which DNS, files and token checks also need. */
    ACCOUNTS_CONCURRENT_HASHES: count.default(2),
    ACCOUNTS_WAITING_HASHES: count.default(32),
  }),
  async start({ config, db, log, secret, forwarding, users: directory }) {
    const ids = await IdLease.take(db, log, "accounts");
    const hashing = hashingQueue(config.ACCOUNTS_CONCURRENT_HASHES, config.ACCOUNTS_WAITING_HASHES);
    const users = new Users(db, directory, ids, hashing, new Throttle(db, secret));
    const devices = new Devices(db, ids, secret);
    return {
      routes: routes(users, devices, db, forwarding),
      workers: [ids],
      expiring: [tables.devices, tables.guesses, tables.signInLinks],
    };
  },
});
