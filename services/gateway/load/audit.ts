// After a load: did the limit hold, and did it refuse only when it had to? The gateway stores nothing, so its
// answers are compared with the rule itself. Calls whose answer was lost may or may not have been charged.
import { atLeast, atMost, type Load } from "@casebook/platform/lab";
import { type Attempt, attempt } from "./ledger.ts";

/** The rule `try-sliding-log` in the default limits. */
const LIMIT = 5;
const WINDOW_MS = 10_000;
/** k6 and Redis each round their clocks. */
const SLACK_MS = 2;

export const audit: Load["audit"] = async (_db, _userId, ledger, _prepared, harm = {}) => {
  // A limit starts full in a Redis that has forgotten it, unless the gateway noticed a lapse.
  const most = harm.redis ? 2 * LIMIT : LIMIT;
  const counts = { acknowledged: 0, refused: 0, unknown: 0 };
  const byUser = new Map<string, Attempt[]>();
  for await (const line of ledger) {
    const noted = attempt.parse(line);
    counts[noted.outcome]++;
    byUser.get(noted.userId)?.push(noted) ?? byUser.set(noted.userId, [noted]);
  }

  let [overfull, needless] = [0, 0];
  for (const attempts of byUser.values()) {
    const charged = attempts.filter(({ outcome }) => outcome !== "refused");
    const admitted = charged.filter(({ outcome }) => outcome === "acknowledged");
    for (const { sentAtMs } of admitted) {
      const surelyWithin = admitted.filter(
        (it) => it.sentAtMs >= sentAtMs && it.answeredAtMs < sentAtMs + WINDOW_MS - SLACK_MS,
      );
      if (surelyWithin.length > most) overfull++;
    }
    for (const { sentAtMs, answeredAtMs } of attempts.filter(({ outcome }) => outcome === "refused")) {
      const maybeWithin = charged.filter(
        (it) => it.sentAtMs <= answeredAtMs && it.answeredAtMs > sentAtMs - WINDOW_MS - SLACK_MS,
      );
      if (maybeWithin.length < LIMIT) needless++;
    }
  }

  return {
    summary: `Limited calls: ${counts.acknowledged} admitted, ${counts.refused} refused, ${counts.unknown} unknown.`,
    claims: [
      atLeast("count", "Calls admitted", counts.acknowledged, 1),
      atMost("count", "Windows with more than the limit", overfull, 0),
      atMost("count", "Calls refused with room left", needless, 0),
    ],
  };
};

export const lose: Load["lose"] = async (_tx, ledger) => {
  const attempts = attempt.array().parse(ledger);
  const { userId } = attempts.find(({ outcome }) => outcome === "refused") ?? {};
  ledger.splice(
    0,
    ledger.length,
    ...attempts.filter((it) => it.userId !== userId || it.outcome === "refused"),
  );
};
