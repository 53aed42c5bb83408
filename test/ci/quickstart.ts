// Does what the docs say: the README's two commands, then the "Try it" section of each study, as written.
// Only the port differs, so that a stack that is already running is left alone. It runs on the current Node LTS.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { STUDIES } from "@casebook/infra/studies";
import { Teardown, until } from "@casebook/platform/flow";
import { execa } from "execa";
import { privateStack } from "../e2e/stack.ts";
import { ROOT, read } from "../rules/repository.ts";
import { pathWithLts } from "./lts.ts";

const shellBlocks = (markdown: string) =>
  [...markdown.matchAll(/```sh\n([\s\S]*?)```/g)].map(([, block = ""]) => block);

await Teardown.after(async (defer) => {
  const { env, url, status, casebook, processes } = await privateStack(defer);
  const PATH = await pathWithLts(defer);
  const shell = (script: string, stdout: "inherit" | ["inherit", "pipe"] = "inherit") =>
    execa("bash", ["-euo", "pipefail", "-c", script.replaceAll("http://127.0.0.1:8080", url)], {
      cwd: ROOT,
      env: { ...env, PATH },
      extendEnv: false,
      stdio: ["ignore", stdout, "inherit"],
    });

  const [start = "", load = ""] = shellBlocks(read("README.md"))[0]?.split("\n") ?? [];
  assert.match(start, /^npm start/);
  assert.match(load, /load shortener/);
  const launcher = shell(start, ["inherit", "pipe"]);
  let printed = "";
  launcher.stdout?.on("data", (chunk) => (printed += chunk));
  await Promise.race([launcher, until("the sign-in link", () => printed.includes("Sign in"), 600_000)]);
  assert.equal((await status()).events, "kafka");
  await shell(load);

  for (const { readme } of Object.values(STUDIES)) {
    const blocks = shellBlocks(/## Try it\n([\s\S]*?)\n## /.exec(readFileSync(readme, "utf8"))?.[1] ?? "");
    assert.ok(blocks.length > 0, `${readme} has nothing to try`);
    await shell(blocks.join(""));
  }

  await casebook(["down"]);
  await launcher;
  assert.deepEqual(await processes(), []);
});
console.log("\nThe quickstart and every study's commands work");
