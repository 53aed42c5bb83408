// After a load: is what is stored what the senders were told, and did every device get just that, once and in
// order? A send whose answer never came may be stored or not.
import { atLeast, atMost, type Load } from "@casebook/platform/lab";
import { and, eq } from "drizzle-orm";
import { entries } from "../src/schema.ts";
import { talk } from "./ledger.ts";

const repeatsIn = (texts: unknown[]) => texts.length - new Set(texts).size;
const stepsBackIn = (seqs: number[]) => seqs.filter((seq, i) => seq < (seqs[i - 1] ?? 0)).length;

export const audit: Load["audit"] = async (db, _userId, ledger) => {
  const writes = { acknowledged: 0, refused: 0, unknown: 0 };
  const found = {
    stored: 0,
    delivered: 0,
    missing: 0,
    strays: 0,
    gaps: 0,
    lost: 0,
    repeated: 0,
    disordered: 0,
  };

  for await (const line of ledger) {
    const { conversationId, sends, devices } = talk.parse(line);
    const rows = await db
      .select({ seq: entries.seq, text: entries.text })
      .from(entries)
      .where(and(eq(entries.conversationId, BigInt(conversationId)), eq(entries.type, "message")))
      .orderBy(entries.seq);
    const stored = new Map(rows.map(({ text, seq }) => [text, seq]));
    const seqsOf = (texts: string[]) => texts.flatMap((text) => stored.get(text) ?? []);
    const allowed = sends.filter(({ outcome }) => outcome !== "refused");
    const acknowledged = sends.filter(({ outcome }) => outcome === "acknowledged");
    for (const { outcome } of sends) writes[outcome]++;

    found.stored += rows.length;
    found.missing += acknowledged.filter(({ text, seqs }) =>
      seqs.some((seq) => seq !== stored.get(text)),
    ).length;
    found.strays += rows.length - allowed.filter(({ text }) => stored.has(text)).length;
    found.gaps += rows.filter(({ seq }, i) => seq !== i + 1).length;
    for (const sender of new Set(sends.map(({ userId }) => userId)))
      found.disordered += stepsBackIn(
        seqsOf(sends.flatMap(({ userId, text }) => (userId === sender ? text : []))),
      );
    for (const texts of devices) {
      found.delivered += texts.length;
      found.lost += acknowledged.filter(({ text }) => !texts.includes(text)).length;
      found.repeated += repeatsIn(texts);
      found.disordered += stepsBackIn(seqsOf(texts));
    }
  }

  return {
    summary: `Sends: ${writes.acknowledged} acknowledged, ${writes.refused} refused, ${writes.unknown} unknown. Stored: ${found.stored} messages. Delivered: ${found.delivered}.`,
    claims: [
      atLeast("count", "Sends acknowledged", writes.acknowledged, 1),
      atMost("count", "Messages missing or under another number", found.missing, 0),
      atMost("count", "Messages stored twice or never accepted", found.strays, 0),
      atMost("count", "Messages numbered past a gap", found.gaps, 0),
      atMost("count", "Deliveries lost", found.lost, 0),
      atMost("count", "Deliveries repeated", found.repeated, 0),
      atMost("count", "Messages out of order", found.disordered, 0),
    ],
  };
};

export const lose: Load["lose"] = async (tx, ledger) => {
  const first = talk
    .array()
    .parse(ledger)
    .find(({ sends }) => sends[0]?.outcome === "acknowledged");
  await tx
    .delete(entries)
    .where(and(eq(entries.conversationId, BigInt(first?.conversationId ?? 0)), eq(entries.seq, 1)));
};
