// A whole stack, driven through the `casebook` command, on a data directory and a port of its own.
import { join } from "node:path";
import { SERVICES } from "@casebook/infra/studies";
import type { Defer } from "@casebook/platform/flow";
import { freePort, PROGRAMS, scratchDirectory } from "@casebook/platform/servers";
import { execa } from "execa";
import { ROOT } from "../rules/repository.ts";

const PREFIXES = [...Object.keys(SERVICES), "casebook", "kafka", "limits", "node", "otel", "s3"];
const SETTINGS = new RegExp(`^(DATABASE_URL|REDIS_URL|LOG_LEVEL|(${PREFIXES.join("|").toUpperCase()})_)`);
const KEPT = ["CASEBOOK_CACHE", "CASEBOOK_PORT_RANGE", "NODE_EXTRA_CA_CERTS"];

/** With this set, every stack is started as a cluster. What follows is all that a test may know of the difference. */
const CLUSTER = Boolean(process.env.CASEBOOK_TEST_CLUSTER);
export const USUAL_INSTANCES = CLUSTER ? 2 : 1;
export const SERVER_PROGRAMS = [PROGRAMS.postgres, PROGRAMS.redis, ...(CLUSTER ? [PROGRAMS.seaweedfs] : [])];

/** The environment without any URL or setting of the developer's, which must not reach a throwaway stack. */
export const neutralEnv = () =>
  Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !SETTINGS.test(name) || KEPT.includes(name)),
  );

export async function privateStack(defer: Defer, checkout = ROOT) {
  const home = join(scratchDirectory(defer), "a home");
  const port = await freePort();
  const env = {
    ...neutralEnv(),
    CASEBOOK_HOME: home,
    CASEBOOK_PORT: String(port),
  };
  const script = join(checkout, "infra/bin/casebook.mjs");

  const casebook = (args: string[], settings: NodeJS.ProcessEnv = {}) =>
    execa(process.execPath, [script, ...args, ...(CLUSTER && args[0] === "up" ? ["--cluster"] : [])], {
      env: { ...env, ...settings },
      extendEnv: false,
      stdin: "ignore",
    });
  defer(() => casebook(["down"]));

  return {
    home,
    env,
    url: `http://127.0.0.1:${port}`,
    casebook,
    status: async () => JSON.parse((await casebook(["status", "--json"])).stdout),
    token: async (handle: string) => (await casebook(["token", handle])).stdout,
    /** Every process that has this stack's directory in its arguments or, like the launcher, its environment. */
    async processes() {
      const { stdout } = await execa("ps", ["axeww", "-o", "args="]);
      return stdout
        .split("\n")
        .filter((line) => line.includes(home))
        .map((line) => line.slice(0, 100));
    },
  };
}

/** The link in what `casebook up` prints. */
export const signInLinkIn = (printed: string) => /http\S+sign-in-links\S+/.exec(printed)?.[0] ?? "";
