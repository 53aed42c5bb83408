// An audit is worth only as much as what it can catch.
import { migrate } from "@casebook/platform/db";
import { sandbox } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { chat } from "../src/index.ts";
import { entries } from "../src/schema.ts";
import { audit } from "./audit.ts";

const { db, env } = await sandbox();
await migrate(env.DATABASE_URL, chat);

const sent = (text, ...seqs) => ({ userId: "1", text, outcome: "acknowledged", seqs });
const unanswered = (text, outcome) => ({ userId: "1", text, outcome, seqs: [] });
const both = [sent("a", 1), sent("b", 2, 2)];
const MISSING = "Messages missing or under another number";
const STRAY = "Messages stored twice or never accepted";

// In what is stored, a letter's place is its seq.
test.each([
  ["all is well", both, "ab", "ab", []],
  [
    "unknown sends went either way",
    [...both, unanswered("c", "unknown"), unanswered("d", "unknown")],
    "abc",
    "ab",
    [],
  ],
  ["an acknowledged message is gone", both, "a", "ab", [MISSING]],
  ["a resend got another number", [sent("a", 1, 2)], "a", "a", [MISSING]],
  ["a message was stored twice", [sent("a", 2)], "aa", "a", [STRAY]],
  ["a refused message was stored", [...both, unanswered("c", "refused")], "abc", "ab", [STRAY]],
  ["a number was skipped", [sent("a", 2)], " a", "a", ["Messages numbered past a gap"]],
  ["a device missed one", both, "ab", "a", ["Deliveries lost"]],
  ["a device got one twice", both, "ab", "abb", ["Deliveries repeated"]],
  ["a device got two the wrong way round", both, "ab", "ba", ["Messages out of order"]],
  ["a sender's messages changed places", [sent("a", 2), sent("b", 1)], "ba", "ba", ["Messages out of order"]],
  ["nothing happened", [], "", "", ["Sends acknowledged"]],
])("when %s", async (_, sends, stored, delivered, findings) => {
  await db.delete(entries);
  for (const [i, text] of [...stored].entries()) {
    const row = {
      conversationId: 1n,
      userId: 1n,
      at: new Date(),
      type: "message",
      version: i + 1,
      seq: i + 1,
      text,
    };
    if (text !== " ") await db.insert(entries).values(row);
  }
  const { claims } = await audit(db, "1", [{ conversationId: "1", sends, devices: [[...delivered]] }]);
  expect(claims.filter((claim) => !claim.holds).map((claim) => claim.text)).toEqual(findings);
});
