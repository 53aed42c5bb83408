// A value that components can watch and plain functions can change.
import { useSyncExternalStore } from "react";
import type { z } from "zod";

export function store<Value>(initial: Value) {
  let value = initial;
  const watchers = new Set<() => void>();
  const watch = (watcher: () => void) => {
    watchers.add(watcher);
    return () => watchers.delete(watcher);
  };
  return {
    get: () => value,
    set(next: Value) {
      value = next;
      for (const watcher of watchers) watcher();
    },
    useValue: () => useSyncExternalStore(watch, () => value),
  };
}

/** One that outlasts the page, and is the same in every tab. */
export function savedStore<Value>(key: string, schema: z.ZodType<Value>) {
  const load = () => schema.safeParse(JSON.parse(localStorage.getItem(key) ?? "null")).data;
  const inner = store(load());
  addEventListener("storage", () => inner.set(load()));
  return {
    ...inner,
    set(next: Value | undefined) {
      localStorage.setItem(key, JSON.stringify(next ?? null));
      inner.set(next);
    },
  };
}
