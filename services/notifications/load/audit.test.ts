// An audit is worth only as much as what it can catch.
import { migrate } from "@casebook/platform/db";
import { sandbox } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { notifications } from "../src/index.ts";
import { newId } from "../src/post.ts";
import { deliveries, messages, received } from "../src/schema.ts";
import { compare } from "./audit.ts";

const { db, env } = await sandbox();
await migrate(env.DATABASE_URL, notifications);

const call = (outcome, more) => ({ outcome, subject: "a", channel: "sms", ...more });
const told = [call("acknowledged")];
const STRAY = "Messages stored twice or never asked for";

test.each([
  ["all is well", told, [{}], []],
  ["unknown outcomes went either way", [call("unknown"), call("unknown", { subject: "b" })], [{}], []],
  ["a crash hid an acceptance", told, [{ fence: 2, copies: 2 }], []],
  [
    "a message is gone",
    [...told, call("acknowledged", { subject: "b" })],
    [{}],
    ["Messages missing from an inbox"],
  ],
  ["a repeated call made two", [...told, ...told], [{}, {}], [STRAY]],
  ["a refused call was stored", [call("refused")], [{}], [STRAY]],
  [
    "a schedule went early",
    [call("acknowledged", { sendAt: "2999-01-01T00:00Z" })],
    [{}],
    ["Messages sent before their time"],
  ],
  [
    "the provider has nothing",
    told,
    [{ copies: 0 }],
    ["Deliveries accepted", "Deliveries that never reached the provider"],
  ],
  [
    "the text was changed",
    told,
    [{ text: "a R&amp;D" }],
    ["Deliveries accepted", "Deliveries that never reached the provider"],
  ],
  ["one try made two copies", told, [{ copies: 2 }], ["Deliveries repeated for no reason"]],
  ["the workers have stopped", told, [{ state: "queued" }], ["Deliveries still being tried"]],
])("when %s", async (_, ledger, rows, findings) => {
  for (const table of [messages, deliveries, received]) await db.delete(table);
  for (const [seq, { state = "accepted", fence = 1, copies = 1, text = "a R&D" }] of rows.entries()) {
    const [id, shared] = [newId(), { userId: 1n, subject: "a", channel: "sms" }];
    await db.insert(messages).values({ ...shared, id, seq, kind: "general", body: "R&D", channels: ["sms"] });
    await db.insert(deliveries).values({ ...shared, id, messageId: id, contactId: 1n, state, fence });
    for (let copy = 0; copy < copies; copy++)
      await db.insert(received).values({ ...shared, deliveryId: id, address: "+1", text, raw: "" });
  }
  const { claims } = await compare(db, "1", ledger, { members: [{ id: "1", token: "" }] });
  expect(claims.filter((claim) => !claim.holds).map((claim) => claim.text)).toEqual(findings);
});
