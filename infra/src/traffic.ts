// One run of a study's k6 script against a stack, as a new user, and its audit.
import { createReadStream, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Defer } from "@casebook/platform/flow";
import type { Load } from "@casebook/platform/lab";
import { scratchDirectory } from "@casebook/platform/servers";
import { execa } from "execa";
import { forK6 } from "./bundle.ts";
import { accessTo, signIn } from "./client.ts";
import type { Stack } from "./launcher/control.ts";

export type Traffic = Awaited<ReturnType<typeof prepareTraffic>>;

export async function prepareTraffic(
  stack: Stack,
  load: Load,
  plan: { rate: number; seconds: number },
  defer: Defer,
) {
  const directory = scratchDirectory(defer);
  const [bundle, ledger] = [await forK6(load.script, directory), join(directory, "ledger")];
  writeFileSync(ledger, "", { mode: 0o600 });
  const { user, token } = await signIn(stack, `load-${Date.now().toString(36)}`, {
    bearer: process.env.CASEBOOK_TOKEN,
  });
  const prepared = (await load.prepare?.(await accessTo(stack), { ...plan, token })) ?? {};
  for (const [name, list] of Object.entries(prepared))
    writeFileSync(join(directory, `${name}.json`), JSON.stringify(list), { mode: 0o600 });

  return {
    userId: user.id,
    prepared,
    /** What the script noted. */
    async *lines(): AsyncIterable<unknown> {
      for await (const line of createInterface(createReadStream(ledger))) yield JSON.parse(line);
    },
    /** With `heldAt`, it is silent, and waits to be started through k6's API at that address. Otherwise it has no API. */
    send: (k6: string, heldAt = "", env: Record<string, string> = {}) =>
      execa(
        k6,
        [
          "run",
          "--quiet",
          `--address=${heldAt}`,
          `--paused=${Boolean(heldAt)}`,
          "--log-format=raw",
          `--console-output=${ledger}`,
          bundle,
        ],
        {
          env: {
            K6_NO_USAGE_REPORT: "true",
            GATEWAY: stack.status.url,
            TOKEN: token,
            PREPARED: directory,
            RATE: String(plan.rate),
            SECONDS: String(plan.seconds),
            ...env,
          },
          stdio: heldAt ? "pipe" : ["ignore", "inherit", "inherit"],
          // Linux shares the processors out by session, and a chaos run's links must not wait their turn behind k6.
          detached: Boolean(heldAt),
          reject: false,
        },
      ),
  };
}
