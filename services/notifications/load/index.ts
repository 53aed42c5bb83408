import type { Load } from "@casebook/platform/lab";
import { audit, lose } from "./audit.ts";
import { prepare } from "./prepare.ts";

export const notificationsLoad: Load = {
  script: new URL("notifications.k6.ts", import.meta.url),
  rate: 100,
  prepare,
  audit,
  lose,
};
