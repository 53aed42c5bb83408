// A folder's first sync, and one with nothing to do, against `restic backup`, which also cuts, hashes, compresses,
// encrypts and syncs to disk.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { atLeast, atMost, type Experiment } from "@casebook/platform/lab";
import { execa } from "execa";
import { assertSame, driveRig } from "./casebook.ts";
import { writeRandom, writeSmall } from "./files.ts";
import { RESTIC } from "./programs.ts";

export const firstSync: Experiment = async (setup) => {
  const [megabytes, count] = setup.quick ? [0, 100] : [1000, 10_000];
  const restic = await setup.scratch.find(RESTIC);
  const { sync } = await driveRig(setup);
  const at = (name: string) => join(setup.scratch.directory, name);
  const remove = (path: string) => rm(path, { recursive: true, force: true });
  if (!setup.quick) await writeRandom(at("large/file"), megabytes);
  writeSmall(at("small"), count);

  /** No arm pays for what another left unwritten, or for a folder that has left the page cache. */
  async function settle(folder?: string) {
    await execa("sync");
    if (folder)
      await execa("find", [at(folder), "-type", "f", "-exec", "cat", "{}", "+"], { stdout: "ignore" });
  }

  const casebook = (folder: string, files: number) => async () => {
    const namespace = randomUUID();
    await settle(folder);
    const first = await sync(at(folder), namespace);
    const again = await sync(at(folder), namespace);
    await settle();
    const fetched = await sync(at("copy"), namespace);
    assert.deepEqual([first.up.files, again.up.files, fetched.down.files], [files, 0, files]);
    await assertSame(at(folder), at("copy"));
    await Promise.all([at("copy"), at(`${folder}/.casebook`)].map(remove));
    return { "first s": first.seconds, "no change s": again.seconds, "fetch s": fetched.seconds };
  };

  const env = {
    RESTIC_PASSWORD: randomUUID(),
    RESTIC_REPOSITORY: at("repository"),
    RESTIC_CACHE_DIR: at("cache"),
  };
  const run = async (cwd: string, ...args: string[]) =>
    (await execa(restic, ["--quiet", ...args], { cwd, env })).durationMs / 1000;
  // Making a repository takes seconds, so each round starts from a copy of an empty one.
  await run(at(""), "init");
  await execa("mv", [at("repository"), at("empty")]);

  const peer = (folder: string) => async () => {
    await execa("cp", ["-R", at("empty"), at("repository")]);
    await settle(folder);
    const first = await run(at(folder), "backup", ".");
    const again = await run(at(folder), "backup", ".");
    await settle();
    const fetched = await run(at(""), "restore", "latest", "--target", at("copy"));
    await assertSame(at(folder), at("copy"));
    await Promise.all([at("copy"), at("repository"), at("cache")].map(remove));
    return { "first s": first, "no change s": again, "fetch s": fetched };
  };

  const [large, small] = [`one file of ${megabytes} MB`, `${count.toLocaleString("en-US")} small files`];
  const inputs = setup.quick ? [small] : [large, small];
  return {
    method: `Whole commands, on files in the page cache: random bytes, and text of 4 KB on average. Casebook goes through the gateway to the drive and Postgres, all on the same cores. ${(await execa(restic, ["version"])).stdout.split(" ", 2).join(" ")} writes to a local repository with its defaults, which include some 0.5 s to derive its key. A fetch, or \`restic restore\`, fills an empty folder, which is then compared; only Casebook syncs each file to disk.`,
    arms: {
      ...(!setup.quick && {
        [`Casebook, ${large}`]: casebook("large", 1),
        [`restic, ${large}`]: peer("large"),
      }),
      [`Casebook, ${small}`]: casebook("small", count),
      [`restic, ${small}`]: peer("small"),
    },
    claims: (median) => [
      ...inputs.map((input) =>
        atLeast(
          "timing",
          `Times as fast as restic, for ${input}`,
          median(`restic, ${input}`, "first s") / median(`Casebook, ${input}`, "first s"),
          1,
        ),
      ),
      atMost("timing", `Seconds for no change in ${small}`, median(`Casebook, ${small}`, "no change s"), 1),
    ],
  };
};
