// Finds the programs that Casebook runs: the machine's own copy, else one from conda-forge, else one from
// brew or apt after asking. A copy counts only once it has been run and has shown a version that fits.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline/promises";
import { execa } from "execa";
import { Fixable } from "../flow/index.ts";
import { cacheDirectory, installOnce } from "./installs.ts";

export interface Program {
  title: string;
  binary: string;
  /** The argument that makes it print its version, and where in the output the major version is. */
  version: [argument: string, major: RegExp];
  minMajor: number;
  maxMajor?: number;
  conda?: string;
  brew: string;
  apt?: string;
  site: string;
}

export const PROGRAMS = {
  postgres: {
    title: "Postgres 15+",
    binary: "postgres",
    version: ["--version", /\) (\d+)/],
    minMajor: 15,
    conda: "postgresql=18",
    brew: "postgresql@18",
    site: "https://www.postgresql.org/download",
    apt: "postgresql",
  },
  redis: {
    title: "Redis 7+",
    binary: "redis-server",
    version: ["--version", /v=(\d+)/],
    minMajor: 7,
    conda: "redis-server=8",
    brew: "redis",
    site: "https://redis.io/downloads",
    apt: "redis-server",
  },
  java: {
    title: "Java 17+",
    binary: "java",
    version: ["-version", /version "(\d+)/],
    minMajor: 17,
    conda: "openjdk=21",
    brew: "openjdk@21",
    site: "https://adoptium.net",
    apt: "default-jre-headless",
  },
  maven: {
    title: "Maven",
    binary: "mvn",
    version: ["--version", /Maven (\d+)/],
    minMajor: 3,
    conda: "maven=3",
    brew: "maven",
    site: "https://maven.apache.org",
    apt: "maven",
  },
  seaweedfs: {
    title: "SeaweedFS 4.18+",
    binary: "weed",
    version: ["version", /^version \S+ (\d+)\./],
    minMajor: 4,
    conda: "seaweedfs=4",
    brew: "seaweedfs",
    site: "https://github.com/seaweedfs/seaweedfs/releases",
  },
  k6: {
    title: "k6",
    binary: "k6",
    version: ["version", /k6 v(\d+)/],
    minMajor: 1,
    conda: "k6=1",
    brew: "k6",
    site: "https://grafana.com/docs/k6/latest/set-up/install-k6",
  },
  wrk: {
    title: "wrk",
    binary: "wrk",
    version: ["--version", /wrk \D*(\d+)/],
    minMajor: 4,
    conda: "wrk=4",
    brew: "wrk",
    site: "https://github.com/wg/wrk",
    apt: "wrk",
  },
} satisfies Record<string, Program>;

export interface Installing {
  /** Consent to install with brew or apt, given in advance. */
  yes?: boolean;
  /** Look, but install nothing. */
  lookOnly?: boolean;
  progress?(message: string): void;
}

const pathDirectories = () => (process.env.PATH ?? "").split(delimiter).filter(Boolean);
const onPath = (binary: string) => pathDirectories().some((directory) => existsSync(join(directory, binary)));

const CONDAS = ["micromamba", "mamba", "conda"];
export const hasConda = () => CONDAS.some(onPath);

/** Debian and Homebrew keep versioned programs off PATH. */
function directoriesToSearch(): string[] {
  const kegs = [
    "/usr/lib/postgresql",
    "/opt/homebrew/opt",
    "/usr/local/opt",
    "/home/linuxbrew/.linuxbrew/opt",
  ]
    .filter((parent) => existsSync(parent))
    .flatMap((parent) =>
      readdirSync(parent)
        .reverse()
        .map((name) => join(parent, name, "bin")),
    );
  return [...pathDirectories(), ...kegs];
}

/** Each copy in these directories that runs, with its major version. */
async function* copiesOf(program: Program, directories: string[], env?: NodeJS.ProcessEnv) {
  const [argument, pattern] = program.version;
  for (const file of directories.map((directory) => join(directory, program.binary))) {
    if (!existsSync(file)) continue;
    const { all = "" } = await execa(file, [argument], { all: true, reject: false, timeout: 20_000, env });
    const major = Number(pattern.exec(all)?.[1]);
    if (!Number.isNaN(major)) yield { file, major };
  }
}

/** Without a terminal there is no one to ask, and the answer is no. */
export async function consents(question: string): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => {
    throw new Fixable("\nCancelled.");
  });
  terminal.close();
  return /^y/i.test(answer);
}

function systemInstall({ brew, apt }: Program): string | undefined {
  if (onPath("brew")) return `brew install ${brew}`;
  const aptGet = process.getuid?.() === 0 ? "apt-get" : "sudo apt-get";
  if (apt && onPath("apt-get")) return `${aptGet} update && ${aptGet} install -y ${apt}`;
}

/** Returns the directory of programs that conda-forge supplied, now or earlier. */
async function fromConda(program: Program, { lookOnly, progress }: Installing): Promise<string[]> {
  const spec = program.conda;
  if (!spec) return [];
  const conda = lookOnly ? undefined : CONDAS.find(onPath);
  const install = async (directory: string) => {
    progress?.(`Installing ${program.title} from conda-forge (first time only)`);
    const flags = [
      "--yes",
      "--quiet",
      "--prefix",
      directory,
      "--override-channels",
      "--channel",
      "conda-forge",
    ];
    await execa(conda ?? "", ["create", ...flags, spec], {
      env: { MAMBA_ROOT_PREFIX: join(cacheDirectory(), "mamba") },
    });
  };
  const prefix = await installOnce(spec.replace("=", "-"), conda ? install : undefined).catch((error) =>
    progress?.(`conda-forge did not supply ${program.title}: ${error.message}`),
  );
  return prefix ? [join(prefix, "bin")] : [];
}

/** Returns the path of the program, installing it if need be. */
export async function findProgram(program: Program, options: Installing = {}, env?: NodeJS.ProcessEnv) {
  let unfit: number | undefined;
  async function firstFit(directories: string[]) {
    for await (const { file, major } of copiesOf(program, directories, env)) {
      if (major >= program.minMajor && major <= (program.maxMajor ?? major)) return file;
      unfit = major;
    }
  }
  const found =
    (await firstFit(directoriesToSearch())) ?? (await firstFit(await fromConda(program, options)));
  if (found) return found;
  if (options.lookOnly && hasConda())
    throw new Fixable(`${program.title} will be fetched from conda-forge when first needed.`);

  let command = systemInstall(program);
  if (
    command &&
    !options.lookOnly &&
    (options.yes || (await consents(`${program.title} is needed. Run "${command}"?`)))
  ) {
    options.progress?.(`Running ${command}`);
    await execa(command, { shell: true, stdio: ["inherit", 2, 2], reject: false });
    const installed = await firstFit(directoriesToSearch());
    if (installed) return installed;
    command = undefined; // It has just been tried, so it is no advice.
  }
  const problem = unfit === undefined ? "is missing" : `is needed, and this machine has version ${unfit}`;
  const fixes = [command ? `run "${command}"` : `install it (${program.site})`];
  if (program.conda && !hasConda())
    fixes.push("install micromamba (https://mamba.readthedocs.io) and Casebook will fetch it");
  throw new Fixable(`${program.title} ${problem}: ${fixes.join(", or ")}.`);
}

/** The program that is installed beside another, as `initdb` is beside `postgres`. */
export const beside = (program: string, name: string) => join(realpathSync(program), "..", name);
