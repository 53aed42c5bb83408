// The Node that the image runs on, which is the current LTS, from npm's build of it.
import assert from "node:assert/strict";
import { delimiter, join } from "node:path";
import type { Defer } from "@casebook/platform/flow";
import { scratchDirectory } from "@casebook/platform/servers";
import { execa } from "execa";
import { read } from "../rules/repository.ts";

/** Returns a PATH on which `node` is that one, for any user. */
export async function pathWithLts(defer: Defer): Promise<string> {
  const version = /^FROM node:([\d.]+)/m.exec(read("infra/Dockerfile"))?.[1];
  const prefix = scratchDirectory(defer);
  const build = `node-${process.platform === "darwin" && process.arch === "arm64" ? "bin-" : ""}${process.platform}-${process.arch}`;
  await execa("npm", ["install", "--prefix", prefix, "--ignore-scripts", `${build}@${version}`]);
  const PATH = [join(prefix, "node_modules", build, "bin"), process.env.PATH].join(delimiter);
  const { stdout } = await execa("sh", ["-c", "node -p 'process.release.lts && process.version'"], {
    env: { PATH },
  });
  assert.equal(stdout, `v${version}`, "The image's Node is not an LTS release");
  return PATH;
}
