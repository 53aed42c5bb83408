// Uses an installed `casebook` as its owner would, far from any checkout.
import assert from "node:assert/strict";
import { chownSync, readdirSync } from "node:fs";
import { delimiter, join, posix } from "node:path";
import { STUDIES } from "@casebook/infra/studies";
import type { Defer } from "@casebook/platform/flow";
import { cacheDirectory, freePort, scratchDirectory } from "@casebook/platform/servers";
import { execa } from "execa";
import { neutralEnv } from "../e2e/stack.ts";
import { read } from "../rules/repository.ts";

/** A home with nothing in it but the programs that have been fetched already. `ids` are those of another user. */
export async function newOwner(defer: Defer, PATH: string, ids?: { uid: number; gid: number }) {
  const home = scratchDirectory(defer);
  if (ids) chownSync(home, ids.uid, ids.gid);
  const env = {
    ...neutralEnv(),
    ...(ids && { HOME: home, npm_config_cache: join(home, ".npm") }),
    PATH: [join(home, "bin"), PATH].join(delimiter),
    CASEBOOK_HOME: join(home, "data"),
    CASEBOOK_CACHE: cacheDirectory(),
    CASEBOOK_PORT: String(await freePort()),
  };
  const run = (program: string, ...args: string[]) =>
    execa(program, args, { ...ids, cwd: home, env, extendEnv: false, stdin: "ignore" });
  return { home, url: `http://127.0.0.1:${env.CASEBOOK_PORT}`, run, defer };
}
type Owner = Awaited<ReturnType<typeof newOwner>>;

/** Starts a stack and loads it. Returns the way to read from it as its operator. */
export async function upAndLoad({ run, url, defer }: Owner, ...flags: string[]) {
  defer(() => run("casebook", "down"));
  assert.match((await run("casebook", "up", "--detach", ...flags)).stdout, /Next +casebook load shortener/);
  await run("casebook", "load", "shortener", "--rate", "50", "--duration", "3s");

  const { stdout: token } = await run("casebook", "token", "operator", "--operator");
  async function get(path: string): Promise<string> {
    const response = await fetch(url + path, { headers: { authorization: `Bearer ${token}` } });
    assert.ok(response.ok, `${path} answered ${response.status}`);
    return response.text();
  }
  await get(/src="(\/assets\/[^"]+)"/.exec(await get("/"))?.[1] ?? assert.fail("The console has no script"));
  return get;
}

/** The console has every case study, and every file that the manual links to. */
export async function readManual(get: (path: string) => Promise<string>): Promise<void> {
  const paths = new Set(["README.md"]);
  for (const path of paths) {
    const { text, files } = JSON.parse(await get(`/api/console/source?path=${path}`));
    if (files) continue;
    assert.equal(text, read(path), path);
    if (!path.endsWith(".md")) continue;
    for (const [, link = ""] of read(path).matchAll(/(?<!!)\[[^\]]*\]\(([\w./-]+\.\w+)[#)]/g))
      paths.add(posix.join(posix.dirname(path), link));
  }
  for (const { readme } of Object.values(STUDIES))
    assert.ok([...paths].some((path) => path.includes("/") && readme.pathname.endsWith(path)));
}

/** A task, a thread, a study's own client and a lab each load files that the others do not. */
export async function useTheRest({ run, home }: Owner): Promise<void> {
  await run("casebook", "autocomplete", "rebuild");
  await run("mkdir", "folder", "copy");
  await run("touch", "folder/note");
  for (const folder of ["folder", "copy"]) await run("casebook", "drive", "sync", folder);
  assert.ok(readdirSync(join(home, "copy")).includes("note"));
  // Large enough for worker threads.
  await run("casebook", "batch", "generate", "-o", "addresses");
  await run("casebook", "batch", "top", "addresses");
  await run("casebook", "lab", "cache/stampede", "--quick");
  for (const args of [["bench"], ["up", "--watch"], ["lab", "--record"]])
    await assert.rejects(run("casebook", ...args), /needs a checkout/);
}
