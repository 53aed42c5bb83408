import { connect } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import type { Load } from "@casebook/platform/lab";
import { api } from "../src/api.ts";
import { audit, historyOf, lose } from "./audit.ts";

export const kvLoad: Load = {
  script: new URL("kv.k6.ts", import.meta.url),
  rate: 250,
  /** The store is not in Postgres, so the audit reads it as the script's user does. */
  async prepare({ url }, { token }) {
    const params = { bucket: "strong", key: "ready" };
    await until("the store to have a leader", () =>
      connect(url, token)(api.get, { params }).catch(() => undefined),
    );
    return { reader: [{ url, token }] };
  },
  audit,
  lose,
  history: historyOf,
  outlivesPostgres: ["ownKey", "sharedKey", "tally", "strongly"],
  async partition({ call }, endure) {
    const leaders = async () =>
      (await call(api.listNodes)).items.filter(({ state }) => state?.raft?.role === "leader");
    const { name } = await until("a leader", async () => (await leaders())[0]);
    await call(api.isolate, { params: { name }, body: {} });
    await endure();
    const wasReplaced = (await leaders()).some((leader) => leader.name !== name);
    await call(api.heal, { params: { name } });
    return wasReplaced;
  },
};
