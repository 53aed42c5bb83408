// An audit is worth only as much as what it can catch.
import { migrate } from "@casebook/platform/db";
import { sandbox } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { autocomplete } from "../src/index.ts";
import { counts, snapshots } from "../src/schema.ts";
import { audit } from "./audit.ts";

const { db, env } = await sandbox();
await migrate(env.DATABASE_URL, autocomplete);
await db.insert(snapshots).values({ version: 1, blob: "", bytes: 0, sha256: "", phrases: 0 });

const search = (user, outcome = "acknowledged") => ({ type: "search", outcome, text: "#run a", user });
const rebuild = (version) => ({ type: "rebuild", version });
const EXTRA = "Users counted twice or never heard from";

test.each([
  ["all is well", [search(1), search(1), search(2), rebuild(1)], 2, []],
  [
    "unknown outcomes went either way",
    [search(1), search(2, "unknown"), search(3, "unknown"), rebuild(1)],
    2,
    [],
  ],
  ["a user was lost", [search(1), search(2), rebuild(1)], 1, ["Users lost"]],
  ["a repeat was counted", [search(1), search(1), rebuild(1)], 2, [EXTRA]],
  ["a refused search was counted", [search(1), search(2, "refused"), rebuild(1)], 2, [EXTRA]],
  ["a rebuild was dropped", [search(1), rebuild(2)], 1, ["Rebuilds never done"]],
  ["nothing happened", [], 0, ["Searches acknowledged", "Rebuilds asked for while people typed"]],
])("when %s", async (_, ledger, users, findings) => {
  await db.delete(counts);
  await db.insert(counts).values({ key: "zxx:#run a", day: 1, text: "#run a", users, expiresAt: new Date() });
  const { claims } = await audit(db, "1", ledger, { run: [{ mark: "#run " }] });
  expect(claims.filter((claim) => !claim.holds).map((claim) => claim.text)).toEqual(findings);
});
