import { connect } from "@casebook/platform/api";
import { sandbox } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { api } from "../src/api.ts";
import { accounts } from "../src/index.ts";
import { audit } from "./audit.ts";

const { db, start } = await sandbox();

test("the audit passes a true ledger, and catches a missed event and a lost user", async () => {
  const { url, catchUp, stop } = await start(accounts);
  const body = { handle: "ada", password: "long enough" };
  for (const route of [api.signUp, api.signIn]) await connect(url)(route, { body });
  await catchUp().then(stop);
  const ledger = [
    { handle: "ada", signUp: "acknowledged", signIn: "acknowledged" },
    { handle: "lin", signUp: "unknown" },
  ];
  const missed = async () =>
    (await audit(db, "", ledger)).claims.filter(({ holds }) => !holds).map(({ text }) => text);

  expect(await missed()).toEqual([]);
  await db.execute(sql`update accounts.sign_ins set reported = false`);
  expect(await missed()).toEqual(["Repeated sign-ins missed or made up"]);
  await db.execute(sql`delete from accounts.names`);
  expect(await missed()).toEqual(["Users missing, or with the wrong devices"]);
});
