// Real calls against the small limits in the gateway's own file of rules.
import { api } from "@casebook/gateway/api";
import { Problem } from "@casebook/platform/api";
import { useRef, useState } from "react";
import { Card, Choice } from "../../parts/card.tsx";
import { Action } from "../../parts/form.tsx";
import type { Actor } from "../../shell/calls.ts";

const KEPT = 40;
/** A call that took this long was queued on purpose. */
const HELD_MS = 500;
const ALGORITHMS = api.tryLimit.params.shape.algorithm.options;

type Algorithm = (typeof ALGORITHMS)[number];

const IDEAS: Record<Algorithm, string> = {
  "token-bucket": "A full bucket lets a burst through. After that, calls pass as tokens drip back.",
  "leaky-bucket": "A burst is queued, and let out at an even pace.",
  "fixed-window": "The count starts again at each window, so two bursts can meet at its edge.",
  "sliding-log": "Each call is remembered until it is a whole window old.",
  "sliding-counter": "A count for each second stands in for the log.",
};

interface Call {
  number: number;
  tone?: string;
  text: string;
}

export function Limit({ actor }: { actor: Actor }) {
  const [algorithm, setAlgorithm] = useState<Algorithm>("token-bucket");
  const [calls, setCalls] = useState<Call[]>([]);
  const count = useRef(0);

  async function send() {
    const number = ++count.current;
    const began = performance.now();
    const settle = (tone: string, text: string) =>
      setCalls((all) => all.map((call) => (call.number === number ? { number, tone, text } : call)));
    setCalls((all) => [...all.slice(1 - KEPT), { number, text: "waiting" }]);
    try {
      await actor.call(api.tryLimit, { params: { algorithm } });
      const ms = performance.now() - began;
      if (ms > HELD_MS && algorithm === "leaky-bucket") settle("warn", `held ${(ms / 1000).toFixed(1)} s`);
      else settle("ok", "admitted");
    } catch (error) {
      const isRefusal = error instanceof Problem && error.status === 429;
      settle("bad", isRefusal ? `429, wait ${error.retryAfterSeconds} s` : "failed");
      if (!isRefusal) throw error;
    }
  }

  function choose(next: Algorithm) {
    setAlgorithm(next);
    setCalls([]);
  }

  return (
    <Card
      title="Drain a rate limit"
      hint="Each algorithm allows you 5 calls in 10 seconds, unless you have edited limits.yaml."
    >
      <Choice label="Algorithm" options={ALGORITHMS} value={algorithm} onChange={choose} />
      <p>{IDEAS[algorithm]}</p>
      <div className="row" key={algorithm}>
        <Action className="primary" run={() => Promise.all(Array.from({ length: 8 }, send))}>
          Send eight at once
        </Action>
        <Action run={send}>Send one</Action>
      </div>
      <ol className="chips" aria-label="Calls" aria-live="polite">
        {calls.map(({ number, tone = "", text }) => (
          <li key={number} className={`badge ${tone}`}>
            {text}
          </li>
        ))}
      </ol>
    </Card>
  );
}
