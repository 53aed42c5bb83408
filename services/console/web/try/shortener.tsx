// Shorten a link, scan it, and watch its clicks come round through the event log.
import { api, type Link } from "@casebook/shortener/api";
import { QRCodeSVG } from "qrcode.react";
import { useState } from "react";
import { api as demo } from "../../src/api.ts";
import { Card, Stats } from "../parts/card.tsx";
import { Bars, Columns } from "../parts/charts.tsx";
import { Action, Field, Form } from "../parts/form.tsx";
import { amount } from "../parts/formats.ts";
import { Paged } from "../parts/paged.tsx";
import { Loaded } from "../parts/states.tsx";
import { type Actor, LIVE, useAnswer } from "../shell/calls.ts";
import type { TryProps } from "../study/try.tsx";

const DEMO_CLICKS = 20;
const MINUTES = 15;
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

export default function Shortener({ actor }: TryProps) {
  const [chosen, choose] = useState<Link>();
  const [revision, setRevision] = useState(0);
  const newest = useAnswer(actor.quietly, api.listLinks, { query: { limit: 1 } });
  const link = chosen ?? newest.data?.items[0];

  async function shorten({ url = "", alias }: Record<string, string>) {
    choose(await actor.call(api.createLink, { body: { url, alias } }));
    setRevision(revision + 1);
  }

  async function remove({ code }: Link) {
    await actor.call(api.deleteLink, { params: { code } });
    await newest.mutate();
    if (chosen?.code === code) choose(undefined);
    setRevision(revision + 1);
  }

  return (
    <>
      <Card title="Shorten a link">
        <Form button="Shorten" onSubmit={shorten}>
          <Field
            label="Long URL"
            name="url"
            inputMode="url"
            defaultValue="https://example.com/a/long/path?to=share"
          />
          <Field label="Alias (optional)" name="alias" required={false} size={10} />
        </Form>
      </Card>
      {link && <Clicks key={link.code} actor={actor} link={link} />}
      <Card title="Your links">
        <Paged
          name={[actor.key, "links"]}
          revision={revision}
          load={(query) => actor.quietly.call(api.listLinks, { query })}
          empty="No links yet."
        >
          {(item) => (
            <li key={item.code} className="row">
              <button
                type="button"
                className="link"
                aria-current={item.code === link?.code}
                onClick={() => choose(item)}
              >
                {item.code}
              </button>
              <small className="grow clipped">{item.url}</small>
              <Action label={`Delete ${item.code}`} run={() => remove(item)}>
                Delete
              </Action>
            </li>
          )}
        </Paged>
      </Card>
    </>
  );
}

function Clicks({ actor, link: { code, shortUrl, url } }: { actor: Actor; link: Link }) {
  const stats = useAnswer(
    actor.quietly,
    api.getStats,
    { params: { code }, query: { interval: "minute" } },
    LIVE,
  );

  async function click() {
    for (let sent = 0; sent < DEMO_CLICKS; sent++)
      await actor.quietly.call(demo.visit, { body: { code, visitor: Math.floor(Math.random() * 12) } });
  }

  return (
    <Card
      title="Watch its clicks"
      hint="A redirect answers at once. Its click goes through Kafka, and is counted about a second later."
    >
      <div className="row qr">
        <QRCodeSVG value={shortUrl} size={132} marginSize={2} title={`The QR code of ${shortUrl}`} />
        <div className="grow stack">
          <p>
            <a className="big" href={shortUrl} target="_blank" rel="noreferrer">
              {shortUrl}
            </a>
            <small className="clipped">{url}</small>
          </p>
          <div className="row">
            <Action run={click}>Send {DEMO_CLICKS} demo clicks</Action>
            {stats.data && (
              <Stats of={{ clicks: amount(stats.data.clicks), visitors: amount(stats.data.visitors) }} />
            )}
          </div>
        </div>
      </div>
      <Loaded answer={stats}>
        {({ clicks, series, referrers }) =>
          clicks === 0 ? (
            <p className="empty">No clicks yet. Open the link, or send some.</p>
          ) : (
            <div className="columns">
              <Columns title="Clicks a minute" bars={lastMinutes(series)} />
              <Bars
                title="Referrers"
                bars={referrers.slice(0, 5).map(({ host, clicks }) => ({ name: host, value: clicks }))}
              />
            </div>
          )
        }
      </Loaded>
    </Card>
  );
}

/** The series leaves out minutes with no clicks. */
function lastMinutes(series: { start: string; clicks: number }[]) {
  const now = Math.floor(Date.now() / 60_000);
  return Array.from({ length: MINUTES }, (_, i) => {
    const startMs = (now - MINUTES + 1 + i) * 60_000;
    return {
      name: clock.format(startMs),
      value: series.find(({ start }) => Date.parse(start) === startMs)?.clicks ?? 0,
    };
  });
}
