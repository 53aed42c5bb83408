// From what a trial observed to a timeline, figures, and the claims that every study makes under every fault.
import type { Answer } from "@casebook/platform/k6";
import { atLeast, atMost, type Claim } from "@casebook/platform/lab";
import type { Fault } from "./fault.ts";

const RECOVERY_SECONDS = 10;
/** The longest timeout on the way to an error is Postgres's 5 s for a statement. A client gives up at 10. */
const ERROR_SECONDS = 6;
const MEGABYTES = 300;
/** An outage, or an overload. */
const PROPER_ERRORS = [503, 429];

export interface Observed {
  study: string;
  rate: number;
  happened: boolean;
  beganAtMs: number;
  mendedAtMs: number;
  caughtUpAtMs: number;
  megabytes: number;
  outlivesPostgres: string[];
  answers: Answer[];
  audit: { summary: string; claims: Claim[] };
  noticesLoss: boolean;
  history: object[];
}

export type Verdict = ReturnType<typeof judge>;

const greatest = (values: number[]) => values.reduce((most, value) => Math.max(most, value), 0);

export function judge(name: string, fault: Fault, observed: Observed) {
  const { study, rate, beganAtMs, mendedAtMs, megabytes, audit } = observed;
  const answers = observed.answers.map(([atMs, verdict, status, tookMs, scenario]) => ({
    atMs,
    verdict,
    status,
    tookMs,
    scenario,
  }));
  const those = (verdict: Answer[1], among = answers) => among.filter((answer) => answer.verdict === verdict);
  const between = (fromMs: number, toMs: number) =>
    answers.filter(({ atMs }) => atMs >= fromMs && atMs < toMs);
  const failed = those("failed");
  const during = between(beganAtMs, beganAtMs + 1000 * fault.seconds);

  // Second 0 is the one that the fault began with.
  const secondOf = (atMs: number) => Math.floor((atMs - beganAtMs) / 1000);
  const [first, last] = [answers[0], answers.at(-1)].map((answer) => secondOf(answer?.atMs ?? beganAtMs));
  const timeline = Array.from({ length: (last ?? 0) - (first ?? 0) + 1 }, (_, i) => {
    const second = (first ?? 0) + i;
    const own = between(beganAtMs + 1000 * second, beganAtMs + 1000 * (second + 1));
    const [right, failed, wrong] = [
      those("right", own).length,
      those("failed", own).length,
      those("wrong", own).length,
    ];
    return { second, right, failed, wrong, slowestMs: greatest(own.map(({ tookMs }) => tookMs)) };
  });

  // Service is back once nothing more fails, and something has been answered.
  const lastFailureAtMs = greatest(failed.map(({ atMs }) => atMs));
  const isBack = those("right").some(({ atMs }) => atMs > Math.max(lastFailureAtMs, mendedAtMs));
  const figures = {
    answers: answers.length,
    failed: failed.length,
    wrong: those("wrong").length,
    slowestErrorSeconds: greatest(failed.map(({ tookMs }) => tookMs)) / 1000,
    faultSeconds: (mendedAtMs - beganAtMs) / 1000,
    recoverySeconds: Math.max(0, lastFailureAtMs - mendedAtMs) / 1000,
    catchUpSeconds: (observed.caughtUpAtMs - mendedAtMs) / 1000,
    megabytes,
  };

  const paceOf = (some: typeof answers, seconds: number) => ({
    perSecond: some.length / seconds,
    slowestMs: greatest(some.map(({ tookMs }) => tookMs)),
  });
  const isShown = fault.shows?.(
    paceOf(between(beganAtMs - 2000, beganAtMs), 2),
    paceOf(during, fault.seconds),
  );
  const improper = failed.filter(
    ({ status }) => !PROPER_ERRORS.includes(status) && !(status === 0 && fault.disconnects),
  );
  const cached = during.filter(
    ({ scenario }) => fault.stopsPostgres && observed.outlivesPostgres.includes(scenario),
  );
  const claims = [
    atLeast(
      "count",
      `The fault happened, as ${fault.proof}`,
      Number(observed.happened && isShown !== false),
      1,
    ),
    atMost("count", "Answers that were wrong or too stale", figures.wrong, 0),
    ...audit.claims,
    atLeast("count", "The audit notices a write that is taken away", Number(observed.noticesLoss), 1),
    ...(fault.unnoticed ? [atMost("count", "Requests that failed", failed.length, 0)] : []),
    ...(fault.stopsPostgres && observed.outlivesPostgres.length > 0
      ? [
          atLeast("count", "Cached reads with Postgres down", cached.length, 1),
          atMost("count", "Cached reads that failed with Postgres down", those("failed", cached).length, 0),
        ]
      : []),
    atMost("count", "Errors that were neither 503 nor 429", improper.length, 0),
    atMost("timing", "Seconds that the slowest error took", figures.slowestErrorSeconds, ERROR_SECONDS),
    atLeast(
      "count",
      "Right answers from 2 s after the fault began",
      those("right", between(beganAtMs + 2000, Number.POSITIVE_INFINITY)).length,
      1,
    ),
    atLeast("timing", "Service was back before the load ended", Number(isBack), 1),
    atMost("timing", "Seconds from the mending to the last error", figures.recoverySeconds, RECOVERY_SECONDS),
    atMost(
      "timing",
      "Seconds from the mending until events had caught up",
      figures.catchUpSeconds,
      RECOVERY_SECONDS,
    ),
    atMost("timing", "Resident MB of the largest instance afterwards", megabytes, MEGABYTES),
  ];
  return { study, fault: name, rate, timeline, figures, summary: audit.summary, claims };
}
