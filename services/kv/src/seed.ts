// Demo keys: one of each bucket, a pair of siblings, and a cart.
import { until } from "@casebook/platform/flow";
import type { Seed } from "@casebook/platform/lab";
import { api } from "./api.ts";

export const seed: Seed = async (as) => {
  const call = await as("operator");
  const putIfAbsent = async (bucket: string, key: string, ...values: string[]) => {
    const params = { bucket, key };
    // The nodes have only just started, and may have yet to elect a leader.
    const found = await until("the store", () => call(api.get, { params }).catch(() => undefined));
    if (found.values.length > 0) return;
    for (const value of values) await call(api.put, { params, body: { value, context: found.context } });
  };
  await putIfAbsent("eventual", "motto", "Always writable");
  await putIfAbsent("eventual", "lunch", "noodles", "tacos");
  await putIfAbsent("strong", "motto", "One copy, as far as you can tell");
  await call(api.updateSet, { params: { bucket: "available", key: "cart" }, body: { add: ["milk", "tea"] } });
};
