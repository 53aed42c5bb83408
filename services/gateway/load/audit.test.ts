import { expect, test } from "vitest";
import { audit } from "./audit.ts";

const at = (outcome, ...times) =>
  times.map((ms) => ({ userId: "1", sentAtMs: ms, answeredAtMs: ms + 5, outcome }));
const missed = async (...ledger) =>
  (await audit(undefined, "", ledger.flat())).claims.filter(({ holds }) => !holds).map(({ text }) => text);
const four = at("acknowledged", 0, 10, 20, 30);

test("the audit passes a limit that held, and catches one that leaked or refused too soon", async () => {
  expect(
    await missed(four, at("unknown", 40), at("refused", 9000), at("acknowledged", 10_001, 10_011)),
  ).toEqual([]);
  expect(await missed(four, at("acknowledged", 40, 9000))).toEqual(["Windows with more than the limit"]);
  expect(await missed(four, at("refused", 50))).toEqual(["Calls refused with room left"]);
});
