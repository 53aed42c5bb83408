// Who this node is. Unlike any other service's instance it has data of its own, and so a name that stays with its
// directory. A lock in Postgres keeps two processes from starting under one name.
import { randomBytes } from "node:crypto";
import type { Db } from "@casebook/platform/db";
import { type Defer, Fixable, until } from "@casebook/platform/flow";
import { type Disk, writeWhole } from "@casebook/storage";
import { z } from "zod";

const FILE = "node.json";
const record = z.object({ version: z.literal(1), name: z.string(), life: z.int() });

function readRecord(disk: Disk) {
  if (!disk.list().includes(FILE)) return undefined;
  const file = disk.open(FILE);
  const bytes = Buffer.alloc(file.size);
  file.read(bytes, bytes.length, 0);
  file.close();
  try {
    return record.parse(JSON.parse(bytes.toString()));
  } catch (cause) {
    throw new Fixable(`The node's ${FILE} is damaged or from a later Casebook: restore it, or upgrade.`, {
      cause,
    });
  }
}

/** A new node whose name is taken, as on a second host, gets another, and starts as a spare. */
export async function claimName(disk: Disk, wanted: string, db: Db, defer: Defer) {
  const session = await db.$client.connect();
  defer(() => session.release(true));
  async function lock(name: string): Promise<string | undefined> {
    const { rows } = await session.query("select pg_try_advisory_lock(hashtextextended($1, 0)) as won", [
      `kv node ${name}`,
    ]);
    return rows[0].won ? name : undefined;
  }

  const before = readRecord(disk);
  // Postgres takes a moment to notice that a killed process has gone.
  const name = before
    ? await until("its lock", () => lock(before.name), 3000).catch(() => undefined)
    : ((await lock(wanted)) ?? (await lock(`${wanted}-${randomBytes(3).toString("hex")}`)));
  if (!name)
    throw new Fixable(`A node called ${before?.name ?? wanted} is running already: stop one of the two.`);

  // By the clock too, so that it still rises if the directory is lost.
  const now: z.infer<typeof record> = {
    version: 1,
    name,
    life: Math.max(Date.now(), (before?.life ?? 0) + 1),
  };
  await writeWhole(disk, FILE, (file) => file.write(Buffer.from(JSON.stringify(now)), 0));
  return now;
}
