// Beside every app: how the last request was served, and the same call as curl.
import { useState } from "react";
import { Command } from "../parts/command.tsx";
import { milliseconds } from "../parts/formats.ts";
import { type Exchange, exchanges } from "./exchanges.ts";

/** What `cache;desc=` can say. */
export const TIERS: Record<string, string> = {
  local: "This process had the answer in memory.",
  redis: "Redis had the answer.",
  negative: "The cache remembered that there is no such thing.",
  filter: "A Bloom filter showed that there is no such thing, with no lookup.",
  postgres: "It took a query to Postgres.",
  trie: "It was looked up in the trie, in memory.",
  rebuilt: "The timeline was not in Redis, and was rebuilt from Postgres.",
  recent: "It came from the author's recent posts, in the cache.",
};

export const tierOf = (timing: string | null) => /cache;desc=(\w+)/.exec(timing ?? "")?.[1];

/** Without the service and the IDs, which would push what tells requests apart out of sight. */
const briefly = (path: string) => path.replace(/^\/api\/\w+/, "").replace(/\d{15,}/g, "…");

const Status = ({ status }: { status: number }) => (
  <span className={`badge ${status < 400 ? "ok" : "bad"}`}>{status}</span>
);

export function Inspector() {
  const all = exchanges.useValue();
  // A choice holds until there is a newer request.
  const [choice, setChoice] = useState<{ among?: Exchange; exchange: Exchange }>();
  const shown = choice && choice.among === all[0] ? choice.exchange : all[0];
  return (
    <aside className="inspector card stack" aria-label="How it was served">
      <h2>How it was served</h2>
      {shown ? (
        <Details exchange={shown} />
      ) : (
        <p className="empty">Use the app, and its requests appear here.</p>
      )}
      {all.length > 1 && (
        <>
          <h3>Recent requests</h3>
          <ol className="recent">
            {all.map((exchange) => (
              <li key={exchange.number}>
                <button
                  type="button"
                  aria-pressed={exchange === shown}
                  onClick={() => setChoice({ among: all[0], exchange })}
                >
                  <Status status={exchange.status} /> {exchange.method} {briefly(exchange.path)}
                </button>
              </li>
            ))}
          </ol>
        </>
      )}
    </aside>
  );
}

function Details({ exchange: { method, path, status, ms, timing, headers, curl } }: { exchange: Exchange }) {
  const tier = tierOf(timing);
  const inService = /app;dur=([\d.]+)/.exec(timing ?? "")?.[1];
  return (
    <>
      <p className="request">
        <Status status={status} /> {method} {path}
      </p>
      <p>
        {tier && <strong>{TIERS[tier] ?? `It came from ${tier}.`} </strong>}
        {timing?.includes("stale") && "It may be out of date, as Postgres cannot be reached. "}
        {inService
          ? `The service took ${milliseconds(Number(inService))} of the ${milliseconds(ms)} that the browser waited.`
          : `The browser waited ${milliseconds(ms)}.`}
      </p>
      <dl className="headers">
        {[...(timing ? [["server-timing", timing]] : []), ...headers].map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <h3>The same call as curl</h3>
      <Command text={curl} />
    </>
  );
}
