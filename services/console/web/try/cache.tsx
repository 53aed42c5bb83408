// Visit short URLs, and see which tier of the cache answers each time.
import { type Link, api as shortener } from "@casebook/shortener/api";
import { useState } from "react";
import { api } from "../../src/api.ts";
import { Card } from "../parts/card.tsx";
import { Action } from "../parts/form.tsx";
import { noteExchange } from "../study/exchanges.ts";
import { TIERS, tierOf } from "../study/inspector.tsx";
import type { TryProps } from "../study/try.tsx";

const KEPT = 12;
const WAY = {
  local: "This process",
  negative: "Known to be absent",
  redis: "Redis",
  filter: "Bloom filter",
  postgres: "Postgres",
};

const unique = () => Math.random().toString(36).slice(2, 10);

export default function Cache({ actor }: TryProps) {
  const [link, setLink] = useState<Link>();
  const [visits, setVisits] = useState<{ id: string; code: string; answer: string; tier?: string }[]>([]);
  const target = () => ({ url: `https://example.com/${unique()}` });

  async function visit({ shortUrl }: Link, code: string) {
    const began = performance.now();
    const { status, location, served } = await actor.quietly.call(api.visit, { body: { code } });
    const headers = new Headers({ "server-timing": served ?? "", ...(location && { location }) });
    noteExchange({ url: new URL(code, shortUrl) }, undefined, { status, headers }, began);
    const answer = location ?? `${status}, ${status === 404 ? "no such link" : "refused"}`;
    setVisits((earlier) => [
      { id: unique(), code, answer, tier: tierOf(served) },
      ...earlier.slice(0, KEPT - 1),
    ]);
  }

  const create = async () => setLink(await actor.call(shortener.createLink, { body: target() }));
  const edit = async ({ code }: Link) =>
    setLink(await actor.call(shortener.editLink, { params: { code }, body: target() }));

  return (
    <>
      <Card
        title="Read through the cache"
        hint="The first visit costs a query, and the next does not. An edit empties the caches within a second."
      >
        <div className="row">
          <Action className={link ? undefined : "primary"} run={create}>
            Make a new link
          </Action>
          {link && (
            <>
              <Action className="primary" run={() => visit(link, link.code)}>
                Visit it
              </Action>
              <Action run={() => edit(link)}>Edit its target</Action>
              <Action run={() => visit(link, unique())}>Visit a code that does not exist</Action>
            </>
          )}
        </div>
        {link && (
          <p>
            <code>{link.code}</code> leads to <code>{link.url}</code>
          </p>
        )}
        <ol className="way" aria-label="The tiers, in the order that they are asked">
          {Object.entries(WAY).map(([tier, name]) => (
            <li key={tier} aria-current={tier === visits[0]?.tier}>
              {name}
            </li>
          ))}
        </ol>
        <p role="status">{TIERS[visits[0]?.tier ?? ""]}</p>
      </Card>
      <Card title="Visits">
        {visits.length === 0 && <p className="empty">None yet.</p>}
        <ul className="list">
          {visits.map(({ id, code, answer, tier }) => (
            <li key={id} className="row">
              <code>{code}</code>
              <small className="grow clipped">{answer}</small>
              {tier && <span className={`badge ${tier === "postgres" ? "warn" : "ok"}`}>{tier}</span>}
            </li>
          ))}
        </ul>
      </Card>
    </>
  );
}
