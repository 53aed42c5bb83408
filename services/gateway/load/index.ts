import { api as accounts } from "@casebook/accounts/api";
import { connect } from "@casebook/platform/api";
import type { Load } from "@casebook/platform/lab";
import { audit, lose } from "./audit.ts";
import type { Client } from "./ledger.ts";

/** So many that, at any rate, each asks for several times its limit. */
const RATE_PER_CLIENT = 25;
const MAX_CLIENTS = 20;

export const gatewayLoad: Load = {
  script: new URL("gateway.k6.ts", import.meta.url),
  rate: 500,
  /** New users, so that every limit starts full. */
  async prepare({ url, signIn }, { rate }) {
    const run = Date.now().toString(36);
    const clients: Client[] = [];
    for (let n = 0; n < Math.min(MAX_CLIENTS, rate / RATE_PER_CLIENT); n++) {
      const { user, token } = await signIn(`load-${run}-${n}`);
      const body = { name: "load", rules: [{ path: accounts.me.path }] };
      clients.push({
        id: user.id,
        token,
        key: (await connect(url, token)(accounts.createKey, { body })).key,
      });
    }
    return { clients };
  },
  audit,
  lose,
};
