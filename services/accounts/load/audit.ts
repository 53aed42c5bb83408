// After a load: is everyone who was told they had an account stored, and no one who was refused? And has each second
// sign-in that is still on the record raised its event?
import { atLeast, atMost, type Load } from "@casebook/platform/lab";
import { sql } from "drizzle-orm";
import { type Newcomer, newcomer } from "./ledger.ts";

type Stored = { handle: string; devices: number; onRecord: number; reported: number };

export const audit: Load["audit"] = async (db, _userId, ledger) => {
  const newcomers: Newcomer[] = [];
  for await (const line of ledger) newcomers.push(newcomer.parse(line));
  const { rows } = await db.execute<Stored>(sql`
    select handle,
      (select count(*)::int from accounts.devices where user_id = users.id) as devices,
      (select count(*)::int from accounts.sign_ins where user_id = users.id) as "onRecord",
      (select count(*)::int from accounts.sign_ins where user_id = users.id and reported) as reported
    from accounts.names join accounts.users on users.id = names.user_id
    where name = any(${sql.param(newcomers.map(({ handle }) => handle))})`);
  const stored = new Map(rows.map((row) => [row.handle, row]));

  const writes = { acknowledged: 0, refused: 0, unknown: 0 };
  let wrong = 0;
  for (const { handle, signUp, signIn } of newcomers) {
    const outcomes = signIn ? [signUp, signIn] : [signUp];
    for (const outcome of outcomes) writes[outcome]++;
    const devices = stored.get(handle)?.devices ?? 0;
    const least = outcomes.filter((outcome) => outcome === "acknowledged").length;
    const most = outcomes.filter((outcome) => outcome !== "refused").length;
    if (devices < least || devices > most || (most === 0 && stored.has(handle))) wrong++;
  }
  const misjudged = rows.filter(
    (row) => row.onRecord === row.devices && row.reported !== Math.max(0, row.devices - 1),
  );

  return {
    summary: `Sign-ups and sign-ins: ${writes.acknowledged} acknowledged, ${writes.refused} refused, ${writes.unknown} unknown. Stored: ${rows.length} users.`,
    claims: [
      atLeast("count", "Writes acknowledged", writes.acknowledged, 1),
      atMost("count", "Users missing, or with the wrong devices", wrong, 0),
      atMost("count", "Repeated sign-ins missed or made up", misjudged.length, 0),
    ],
  };
};

export const lose: Load["lose"] = async (tx, ledger) => {
  const user = newcomer
    .array()
    .parse(ledger)
    .find(({ signUp }) => signUp === "acknowledged");
  await tx.execute(sql`delete from accounts.names where name = ${user?.handle ?? ""}`);
};
