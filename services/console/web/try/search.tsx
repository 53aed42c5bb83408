// Search what has been crawled. Then crawl something, and watch its pages arrive in segments.
import { api, DEMO_SITE } from "@casebook/search/api";
import { useState } from "react";
import { Card } from "../parts/card.tsx";
import { Bars } from "../parts/charts.tsx";
import { Action, Field, Form } from "../parts/form.tsx";
import { counted } from "../parts/formats.ts";
import { SearchBox } from "../parts/search-box.tsx";
import { Loaded } from "../parts/states.tsx";
import { Results } from "../search/results.tsx";
import { type Actor, LIVE, useAnswer } from "../shell/calls.ts";
import { useSignedIn } from "../shell/session.ts";
import type { TryProps } from "../study/try.tsx";

export default function Search({ actor, operator }: TryProps) {
  const [q, setQ] = useState("");
  const isOperator = useSignedIn()?.own.token === actor.token && operator;
  return (
    <>
      <Card
        title="Search"
        hint='Try caching, "bloom filter" -redis, or a word of any case study. Each search also counts towards suggestions.'
      >
        <SearchBox caller={actor} folds onSearch={(text) => setQ(text.trim())} />
        {q && <Results caller={actor} q={q} />}
      </Card>
      {isOperator ? (
        <Crawls actor={actor} />
      ) : (
        <Card title="Crawl a site">Only the operator can start a crawl.</Card>
      )}
    </>
  );
}

function Crawls({ actor }: { actor: Actor }) {
  const crawls = useAnswer(actor.quietly, api.listCrawls, { query: { limit: 5 } }, LIVE);
  const status = useAnswer(actor.quietly, api.status, {}, LIVE);

  async function crawl({ url = "", maxPages, isPrivate }: Record<string, string>) {
    await actor.call(api.startCrawl, {
      body: { urls: [url], maxPages: Number(maxPages), allowPrivate: isPrivate ? [url] : [] },
    });
    await crawls.mutate();
  }

  return (
    <>
      <Card
        title="Crawl a site"
        hint="One request at a time, four a second at most, and only what robots.txt allows."
      >
        <Form button="Crawl" onSubmit={crawl}>
          <Field
            label="Start at"
            name="url"
            type="url"
            defaultValue={`${location.origin}${DEMO_SITE}README.md`}
          />
          <Field label="Most pages" name="maxPages" type="number" min={1} defaultValue={100} />
          <label className="row">
            <input type="checkbox" name="isPrivate" /> Allow a private address
          </label>
        </Form>
        <Loaded answer={crawls}>
          {({ items }) => (
            <ul className="list">
              {items.map(({ id, urls, state, outcomes }) => (
                <li key={id} className="row result">
                  <span className="grow">{urls[0]}</span>
                  <small>
                    {[
                      state,
                      ...Object.entries(outcomes).map(([outcome, count]) => `${count} ${outcome}`),
                    ].join(" · ")}
                  </small>
                  {state === "crawling" && (
                    <Action run={() => actor.call(api.stopCrawl, { params: { id } })}>Stop</Action>
                  )}
                </li>
              ))}
            </ul>
          )}
        </Loaded>
      </Card>
      <Card
        title="Segments"
        hint="New pages go into a new segment. Segments never change, and are merged once there are several."
      >
        <Loaded answer={status}>
          {({ segments }) =>
            segments.length === 0 ? (
              <p className="empty">Nothing has been indexed.</p>
            ) : (
              <Bars
                title={`Documents in ${counted(segments.length, "segment")}`}
                bars={segments.map(({ documents }, i) => ({ name: `Segment ${i + 1}`, value: documents }))}
              />
            )
          }
        </Loaded>
        <div>
          <Action run={() => actor.call(api.merge)}>Merge them</Action>
        </div>
      </Card>
    </>
  );
}
