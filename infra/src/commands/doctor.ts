// `casebook doctor`: checks what a start depends on, and changes nothing.
import { Fixable } from "@casebook/platform/flow";
import { findKafka, findPostgres, findProgram, hasConda, PROGRAMS } from "@casebook/platform/servers";
import { readSettings } from "@casebook/platform/service";
import type { Home } from "../home.ts";
import { askLauncher } from "../launcher/control.ts";
import { requireFree } from "../launcher/fleet.ts";
import { launchSettings } from "../launcher/launch.ts";
import { outsideServer, type Setting } from "../launcher/outside.ts";
import { spelled } from "../terminal.ts";

export async function doctor(home: Home): Promise<void> {
  /** A check that is not `vital` is a note when it fails: the stack starts all the same. */
  async function check(name: string, look: () => Promise<string>, vital = true) {
    try {
      console.log(`ok    ${name.padEnd(9)} ${await look()}`);
    } catch (error) {
      if (!(error instanceof Fixable)) throw error;
      console.log(`${vital ? "FAIL" : "note"}  ${name.padEnd(9)} ${spelled(error.message)}`);
      if (vital) process.exitCode = 1;
    }
  }
  const lookOnly = { lookOnly: true };
  const unless = (setting: Setting, find: () => Promise<string>) => async () =>
    (await outsideServer(setting)) ? `outside, at ${setting}` : find();

  await check("Node", async () => process.versions.node);
  await check("Data", async () =>
    home.exists
      ? `${home.directory} (format ${home.state.version})`
      : `${home.directory} (made at the first start)`,
  );
  await check(
    "Postgres",
    unless("DATABASE_URL", () => findPostgres(home.path("postgres"), lookOnly)),
    Boolean(process.env.DATABASE_URL) || !hasConda(),
  );
  await check(
    "Redis",
    unless("REDIS_URL", () => findProgram(PROGRAMS.redis, lookOnly)),
    Boolean(process.env.REDIS_URL) || !hasConda(),
  );
  await check(
    "Kafka",
    unless("KAFKA_BROKERS", async () => (await findKafka(lookOnly)).at(-1) ?? ""),
    Boolean(process.env.KAFKA_BROKERS),
  );
  await check(
    "Blobs",
    unless("S3_BUCKET", async () =>
      home.exists && home.state.cluster ? findProgram(PROGRAMS.seaweedfs, lookOnly) : home.path("blobs"),
    ),
    Boolean(process.env.S3_BUCKET) || !hasConda(),
  );
  await check("k6", () => findProgram(PROGRAMS.k6, lookOnly), false);
  await check("Stack", async () => {
    const { CASEBOOK_PORT: port, CASEBOOK_SHORT_PORT: short } = readSettings(launchSettings, process.env);
    const launcher = await askLauncher(home);
    if (launcher) {
      const { services = [], servers = [] } = launcher.stack?.status ?? {};
      const sick = [...servers, ...services].find(({ ready }) => !ready)?.name;
      if (sick) throw new Fixable(`${sick} is not ready: see "casebook logs ${sick}".`);
      return `running, as process ${launcher.pid}`;
    }
    if (process.env.CASEBOOK_URL) return `outside, at ${process.env.CASEBOOK_URL}`;
    await requireFree(port, short ?? (home.exists ? home.state.ports.short : undefined));
    return `not running, and port ${port} is free`;
  });
}
