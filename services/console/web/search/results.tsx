// The pages that a search finds. All of a result came from the web, and is only ever set as text.
import { api, DEMO_SITE, type Result } from "@casebook/search/api";
import { Link } from "wouter";
import { Paged } from "../parts/paged.tsx";
import { follow } from "../read/source.ts";
import { type Caller, useStudies } from "../shell/calls.ts";
import "../styles/search.css";

export const Results = ({ caller, q }: { caller: Caller; q: string }) => (
  <Paged
    name={[caller.key, "results", q]}
    load={(query) => caller.call(api.search, { query: { ...query, q } })}
    empty="No page matches."
  >
    {(result) => <Found key={result.url} {...result} />}
  </Paged>
);

function Found({ url, title, snippet, highlights }: Result) {
  const studies = useStudies().data?.items ?? [];
  // The demo's pages are the manual's, which the console shows better.
  const demo = location.origin + DEMO_SITE;
  const target = url.startsWith(demo) && follow("", url.slice(demo.length), studies);
  const name = <Marked text={title} spans={highlights.title} />;
  return (
    <li className="result">
      {target && "page" in target ? (
        <Link href={target.page}>{name}</Link>
      ) : (
        <a href={url} rel="noreferrer">
          {name}
        </a>
      )}
      <small>{url}</small>
      <p>
        <Marked text={snippet} spans={highlights.snippet} />
      </p>
    </li>
  );
}

const Marked = ({ text, spans }: { text: string; spans: Result["highlights"]["title"] }) => (
  <bdi>
    {spans.flatMap(([start, end], i) => [
      text.slice(spans[i - 1]?.[1] ?? 0, start),
      <mark key={start}>{text.slice(start, end)}</mark>,
    ])}
    {text.slice(spans.at(-1)?.[1] ?? 0)}
  </bdi>
);
