import type { Load } from "@casebook/platform/lab";
import { audit, lose } from "./audit.ts";

export const accountsLoad: Load = {
  script: new URL("accounts.k6.ts", import.meta.url),
  rate: 500,
  async prepare({ token, users }) {
    const taken = Array.from({ length: 100 }, (_, n) => `load-taken-${n}`);
    await users(taken);
    return { taken, operator: [token] };
  },
  audit,
  lose,
};
