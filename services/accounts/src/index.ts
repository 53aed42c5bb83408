// Accounts: users sign up and sign in here, and every other service only checks the tokens and keys it issues.
import { IdLease } from "@casebook/platform/db";
import { limitSettings, openLimiter } from "@casebook/platform/limits";
import { count, countersFrom, defineService } from "@casebook/platform/service";
import { Availability } from "./availability.ts";
import { limitChecks } from "./check-limits.ts";
import { Devices } from "./devices.ts";
import { Keys } from "./keys.ts";
import { hashingQueue } from "./passwords.ts";
import { routes } from "./routes.ts";
import * as tables from "./schema.ts";
import { SignInWatch } from "./sign-ins.ts";
import { Throttle } from "./throttle.ts";
import { Users } from "./users.ts";

export const accounts = defineService({
  name: "accounts",
  migrations: new URL("../migrations", import.meta.url),
  config: limitSettings.extend({
    /** Two of the four threads in Node's pool, which DNS, files and token checks also need. */
    ACCOUNTS_CONCURRENT_HASHES: count.default(2),
    ACCOUNTS_WAITING_HASHES: count.default(32),
  }),
  async start(context) {
    const { config, db, log, metrics, secret, identity, forwarding, instances } = context;
    const { limiter, sharing } = await openLimiter(context);
    const outbox = (await context.openEvents()).outbox("accounts");
    const ids = await IdLease.take(db, log, "accounts");

    const availability = new Availability(db, log);
    const hashing = hashingQueue(config.ACCOUNTS_CONCURRENT_HASHES, config.ACCOUNTS_WAITING_HASHES);
    const users = new Users({ db, ids, hashing, availability, throttle: new Throttle(db, secret) });
    const devices = new Devices(db, ids, secret);
    const watch = new SignInWatch(db, outbox, log);
    countersFrom(metrics, "accounts_sign_ins_total", "Sign-ins seen by the filters", "verdict", watch.seen);

    const charge = limitChecks(limiter, identity, forwarding);
    return {
      routes: routes({
        users,
        devices,
        keys: new Keys(db, ids),
        availability,
        charge,
        db,
        forwarding,
        instances,
      }),
      workers: [availability, watch, outbox, sharing, ids],
      expiring: [tables.devices, tables.guesses, tables.signInLinks],
    };
  },
});
