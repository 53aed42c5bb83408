// docker-compose.yml as Compose itself validates and resolves it, which needs no Docker engine.
import { findProgram } from "@casebook/platform/servers";
import { execa } from "execa";
import { neutralEnv } from "../e2e/stack.ts";
import { ROOT } from "../rules/repository.ts";

const hasPlugin = !(await execa("docker", ["compose", "version"], { reject: false })).failed;
const standalone = () =>
  findProgram(
    {
      title: "Docker Compose 2+",
      binary: "docker-compose",
      // conda-forge's build calls its version "dev". Compose 1 spells its name in lower case, and is passed over.
      version: ["version", /Docker Compose version v?(\d*)/],
      minMajor: 0,
      conda: "docker-compose=5",
      brew: "docker-compose",
      site: "https://docs.docker.com/compose/install",
    },
    { yes: true, progress: console.error },
  );

interface Container {
  /** Present if it runs Casebook's own image. */
  build?: object;
  command: string[] | null;
  environment?: Record<string, string | null>;
  healthcheck?: { test: string[] };
}

export async function composeServices(settings: NodeJS.ProcessEnv): Promise<Record<string, Container>> {
  const [program, ...words] = hasPlugin ? ["docker", "compose"] : [await standalone()];
  const { stdout } = await execa(program, [...words, "--profile", "*", "config", "--format", "json"], {
    cwd: ROOT,
    env: { ...neutralEnv(), ...settings },
    extendEnv: false,
  });
  return JSON.parse(stdout).services;
}
