// How a command talks and ends. Results go to standard output, and everything else to standard error.
import { constants } from "node:os";
import { Problem } from "@casebook/platform/api";
import { type Defer, Fixable, Teardown } from "@casebook/platform/flow";
import { IS_CHECKOUT } from "./layout.ts";

const INSTALLED = process.env.npm_command === "exec" ? "npx casebook" : "casebook";
const IN_CHECKOUT = process.env.CASEBOOK_URL ? "docker compose run --rm casebook" : "npm run casebook --";

/** Messages say "casebook down". This spells such a command as it has to be typed here. */
export const spelled = (message: string) =>
  IS_CHECKOUT
    ? message.replaceAll('"casebook ', `"${IN_CHECKOUT} `)
    : message.replaceAll('"npm start"', '"casebook up"').replaceAll('"casebook ', `"${INSTALLED} `);

export const progress = (message: string) => console.error(spelled(message));

/** A mistake gets its one sentence. Only a bug gets a stack trace. */
export function fail(error: unknown): never {
  console.error(error instanceof Fixable || error instanceof Problem ? spelled(error.message) : error);
  process.exit(1);
}

export function onInterrupt(handle: (signal: NodeJS.Signals) => void): void {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, handle);
  // The terminal may be gone, and that must not cut a clean stop short.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
}

let current: Teardown | undefined;

/** Runs `work` and undoes what it deferred, even after Ctrl-C. Not for use inside itself. */
export async function tidily<T>(work: (defer: Defer) => Promise<T>): Promise<T> {
  if (!current)
    onInterrupt((signal) => void current?.run().finally(() => process.exit(128 + constants.signals[signal])));
  const teardown = new Teardown();
  current = teardown;
  try {
    return await work(teardown.defer);
  } finally {
    await teardown.run();
  }
}
