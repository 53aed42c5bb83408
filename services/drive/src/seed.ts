// Demo files: a few for each user, one with a history of small edits, and a shared namespace.
import { type Seed, seededRandom } from "@casebook/platform/lab";
import { api, HOME } from "./api.ts";
import { connectFiles } from "./client.ts";

/** About 400 KB, so that it has several blocks. */
function readings(): string[] {
  const random = seededRandom(1);
  return Array.from(
    { length: 20_000 },
    (_, i) => `${i},sensor-${i % 12},${(15 + 10 * random()).toFixed(2)}\n`,
  );
}

function filesOf(handle: string): Record<string, string[]> {
  const rows = ["row,sensor,celsius\n", ...readings()];
  const corrected = rows.toSpliced(9000, 0, "8999,sensor-11,recalibrated\n");
  return {
    "README.md": [`# ${handle}'s drive\n\nKeep a folder in sync with "casebook drive sync DIR".\n`],
    "notes/todo.txt": ["- Read about chunking\n", "- Read about chunking\n- Run the lab\n"],
    "data/readings.csv": [rows, corrected, [...corrected, "20000,sensor-8,21.40\n"]].map((all) =>
      all.join(""),
    ),
  };
}

const SHARED = { "plan.md": ["# Plan\n\n1. Cut by content.\n2. Send only what is missing.\n"] };

export const seed: Seed = async (as, signIn) => {
  async function fill(handle: string, name: string, files: Record<string, string[]>) {
    const { url, token } = await signIn(handle);
    const call = await as(handle);
    const params = await call(api.createNamespace, { body: { name } });
    for (const [path, history] of Object.entries(files)) {
      if ((await call(api.listVersions, { params, query: { path } })).items.length > 0) continue;
      let base = 0;
      for (const text of history)
        base = (await connectFiles(url, token).upload(params.id, { path, base }, text)).version;
    }
    return params;
  }

  for (const handle of ["operator", "alice", "bob"]) await fill(handle, HOME, filesOf(handle));
  const params = await fill("alice", "team", SHARED);
  const alice = await as("alice");
  await alice(api.share, { params, body: { handle: "operator", role: "writer" } });
  await alice(api.share, { params, body: { handle: "bob", role: "reader" } });
};
