import { connect } from "@casebook/platform/api";
import { concurrently, type Load } from "@casebook/platform/lab";
import { api, HOME } from "../src/api.ts";
import { audit, lose } from "./audit.ts";
import type { Owner } from "./ledger.ts";

const OWNERS = 20;

export const driveLoad: Load = {
  script: new URL("drive.k6.ts", import.meta.url),
  rate: 10,
  async prepare({ url, signIn }) {
    const run = `drive-${Date.now().toString(36)}`;
    const owners: Owner[] = [];
    await concurrently(OWNERS, 4, async (i) => {
      const { token } = await signIn(`${run}-${i}`);
      const { id } = await connect(url, token)(api.createNamespace, { body: { name: HOME } });
      owners.push({ namespaceId: id, token });
    });
    return { owners };
  },
  audit,
  lose,
};
