// What a commit may do to the tree. Each change starts from its path's present version, and afterwards everything
// that exists is in a folder that exists. So a device is never handed a tree that no disk could hold.
import { invalid, Problem } from "@casebook/platform/api";
import type { Queries } from "@casebook/platform/db";
import { sql } from "drizzle-orm";
import type { Version } from "./api.ts";
import { ancestorsOf, quoted } from "./paths.ts";
import { versions } from "./schema.ts";
import { headsOf, isBelow } from "./versions.ts";

const MAX_FOLDERS = 10_000;

/** Without a base, a change replaces whatever is there. */
type Step = Pick<Version, "path" | "kind"> & { base?: number };

export function checkBase({ path, base }: Omit<Step, "kind">, head: Version | undefined): void {
  const present = head && head.kind !== "deleted" ? head.version : 0;
  if (base === undefined || base === present || base === head?.version) return;
  const now = present ? `is at version ${present}` : "does not exist";
  throw invalid("base", `is stale: ${quoted(path)} ${now}`, 409);
}

/** Returns the folders that must be made as well, and the versions that are replaced. */
export async function checkTree(tx: Queries, namespaceId: string, steps: Step[]) {
  const kinds = new Map(steps.map(({ path, kind }) => [path, kind]));
  if (kinds.size < steps.length) throw invalid("changes", "must not name a path twice");
  const needed = new Set(steps.flatMap(({ path, kind }) => (kind === "deleted" ? [] : ancestorsOf(path))));
  if (needed.size > MAX_FOLDERS) throw invalid("changes", `must be in at most ${MAX_FOLDERS} folders`, 413);
  const heads = await headsOf(tx, namespaceId, [...kinds.keys(), ...needed]);
  for (const step of steps) checkBase(step, heads.get(step.path));

  const folders = [...needed].filter((path) => {
    const kind = kinds.get(path) ?? heads.get(path)?.kind;
    if (kind === "file" || kinds.get(path) === "deleted")
      throw new Problem(409, `${quoted(path)} is not a folder.`);
    return kind !== "folder";
  });

  const emptied = steps.filter(({ path, kind }) => kind !== "folder" && heads.get(path)?.kind === "folder");
  if (emptied.length > 0) {
    const { rows } = await tx.execute<{ folder: string }>(sql`
      select folder from unnest(${sql.param(emptied.map(({ path }) => path))}::text[]) as folder,
      lateral (
        select from ${versions}
        where namespace_id = ${namespaceId} and ${isBelow(sql`folder`)} and replaced_at is null and kind <> 'deleted'
          and path <> all(${sql.param([...kinds.keys()])})
        order by path limit 1) as child
      limit 1`);
    if (rows[0]) throw new Problem(409, `The folder ${quoted(rows[0].folder)} is not empty.`);
  }
  return { folders, replaced: [...kinds.keys(), ...folders].flatMap((path) => heads.get(path) ?? []) };
}
