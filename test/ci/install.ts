// The ways to have Casebook without a checkout: the image, a tarball, and a git URL. They share what they can, and the
// one from git is built beside the image.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Teardown } from "@casebook/platform/flow";
import { scratchDirectory } from "@casebook/platform/servers";
import { execa } from "execa";
import findPrograms from "../e2e/programs.ts";
import { buildImage, copyContext, runContainers } from "./image.ts";
import { newOwner, readManual, upAndLoad, useTheRest } from "./installed.ts";
import { pathWithLts } from "./lts.ts";

/** Under root, the user `nobody`. Anyone else is not root already. */
const NOT_ROOT = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

const passed = (what: string) => console.log(`${what} (at ${Math.round(performance.now() / 1000)} s)`);

await findPrograms();
await Teardown.after(async (defer) => {
  const PATH = await pathWithLts(defer);
  const [app, clone, packed] = [scratchDirectory(defer), scratchDirectory(defer), scratchDirectory(defer)];
  const fromGit = await newOwner(defer, process.env.PATH ?? "");

  async function installFromGit() {
    await copyContext(clone);
    const git = (...args: string[]) =>
      execa("git", ["-c", "user.name=CI", "-c", "user.email=ci@example.com", ...args], { cwd: clone });
    await git("init");
    await git("add", ".");
    await git("commit", "--no-verify", "--no-gpg-sign", "--message", "The working tree");
    await fromGit.run(
      "npm",
      "install",
      "--global",
      "--install-links",
      "--prefix",
      fromGit.home,
      `git+file://${clone}`,
    );
  }
  // Neither may still be writing when the directories are deleted.
  const builds = [buildImage(app, PATH), installFromGit()];
  await Promise.allSettled(builds);
  await Promise.all(builds);
  passed("The Dockerfile's build steps work, and so does an install from git");

  await Teardown.after((defer) => runContainers(app, PATH, defer));
  passed("docker-compose.yml is valid, and the command of each of Casebook's containers works");

  // The trees that they were built from are gone before either package runs.
  await execa("npm", ["pack", "--pack-destination", packed], { cwd: app });
  await execa("rm", ["-rf", app, clone]);

  await Teardown.after((defer) => upAndLoad({ ...fromGit, defer }, "shortener", "--events", "redis"));
  passed("The install from git works");

  const owner = await newOwner(defer, PATH, NOT_ROOT);
  const tarball = join(packed, readdirSync(packed).join());
  await owner.run("npm", "install", "--global", "--offline", "--prefix", owner.home, tarball);
  await readManual(await upAndLoad(owner, "--events", "kafka"));
  await useTheRest(owner);
  passed("The tarball works, on the Node LTS and not as root");
});
