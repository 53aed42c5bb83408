// Autocomplete for tests: instances in this process that share one sandbox.
import { join } from "node:path";
import { connect } from "@casebook/platform/api";
import { Blobs } from "@casebook/platform/blobs";
import type { Defer } from "@casebook/platform/flow";
import type { Running } from "@casebook/platform/service";
import { sandbox } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import { api } from "./api.ts";
import { autocomplete } from "./index.ts";
import { control } from "./schema.ts";
import { buildSnapshot } from "./snapshots.ts";

export const MIN_USERS = 3;

/** A query is sent by one instance, counted and shared by a second, and merged by a third: a round for each. */
export async function catchUp(instances: Pick<Running, "catchUp">[]): Promise<void> {
  for (let round = 0; round < 3; round++) await Promise.all(instances.map((instance) => instance.catchUp()));
}

export async function autocompletes(defer?: Defer) {
  const box = await sandbox(defer);
  const operatorToken = await box.token({ operator: true, expiresAtMs: Date.now() + 1e12 });
  const blobs = await Blobs.open(join(box.env.CASEBOOK_BLOBS, box.env.CASEBOOK_NAMESPACE, "autocomplete"));

  async function instance(settings: NodeJS.ProcessEnv = {}) {
    const running = await box.start(autocomplete, { AUTOCOMPLETE_MIN_USERS: String(MIN_USERS), ...settings });
    const anyone = connect(running.url);
    return {
      ...running,
      anyone,
      operate: connect(running.url, operatorToken),
      suggest: async (q: string, locale?: string) =>
        (await anyone(api.suggest, { query: { q, locale } })).items,
      trending: async (locale?: string) => (await anyone(api.trending, { query: { locale } })).items,
      /** Searches once as each of these users. */
      async search(users: number[], text: string, locale?: string) {
        for (const user of users) {
          const call = connect(running.url, await box.token({ userId: String(user) }));
          await call(api.recordQuery, { body: { text, locale } });
        }
      },
    };
  }

  return {
    ...box,
    blobs,
    instance,
    /** Keeps the instances from building. A process for each build would be slow, and would not share a test's clock. */
    holdBuilds: () => box.db.update(control).set({ heldUntil: sql`'infinity'` }),
    /** Builds the next snapshot in this process. */
    async build(shards = 4) {
      const [row] = await box.db.update(control).set({ wanted: sql`wanted + 1` }).returning();
      await buildSnapshot(box.db, blobs, row?.wanted ?? 0, { minUsers: MIN_USERS, shards });
    },
  };
}
