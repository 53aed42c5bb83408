// Type and be completed. Then have ten people search for something new, and see it trend.
import { api } from "@casebook/autocomplete/api";
import { type KeyboardEvent, useId, useState } from "react";
import { Card } from "../parts/card.tsx";
import { Bars } from "../parts/charts.tsx";
import { Field, Form, useTask } from "../parts/form.tsx";
import { amount } from "../parts/formats.ts";
import { Failure, Loaded } from "../parts/states.tsx";
import { type Actor, actorOf, LIVE, useAnswer } from "../shell/calls.ts";
import { borrow, DEMO_USERS } from "../shell/session.ts";
import type { TryProps } from "../study/try.tsx";

export default function Autocomplete({ actor, operator }: TryProps) {
  const trending = useAnswer(actor.quietly, api.trending, {}, LIVE);

  async function sendAsCrowd({ text = "" }: Record<string, string>) {
    for (const handle of DEMO_USERS)
      await actorOf(await borrow(handle)).call(api.recordQuery, { body: { text } });
  }

  return (
    <>
      <Card
        title="Search"
        hint="Each keystroke is one lookup in a trie. Case, accents and width do not matter: try godel, or 分布."
      >
        <SearchBox actor={actor} />
      </Card>
      <Card
        title="Make a phrase trend"
        hint="One person's search stays private. Once several have typed it, it is suggested within seconds."
      >
        {operator ? (
          <Form button="Send as ten demo users" onSubmit={sendAsCrowd}>
            <Field label="Phrase" name="text" defaultValue="zero-copy networking" />
          </Form>
        ) : (
          <p>Only the operator can search as the demo users.</p>
        )}
        <Loaded answer={trending}>
          {({ items }) =>
            items.length === 0 ? (
              <p className="empty">Nothing has trended in the last ten minutes.</p>
            ) : (
              <Bars
                title="Users in the last ten minutes"
                bars={items.slice(0, 8).map(({ text, score }) => ({ name: text, value: score }))}
              />
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

function SearchBox({ actor }: { actor: Actor }) {
  const id = useId();
  const [{ q, active }, setBox] = useState({ q: "", active: -1 });
  const [searched, setSearched] = useState<string>();
  const { start, failure } = useTask();
  const { data, error } = useAnswer(actor, api.suggest, { query: { q } }, { keepPreviousData: true });
  const items = data?.items ?? [];

  const search = (text: string) =>
    start(async () => {
      setBox({ q: text, active: -1 });
      await actor.call(api.recordQuery, { body: { text } });
      setSearched(text);
    });

  function onKeyDown(event: KeyboardEvent) {
    // While an input method composes, these keys are its own.
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Enter") void search(items[active]?.text ?? q);
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    setBox({
      q,
      active: Math.max(-1, Math.min(items.length - 1, active + (event.key === "ArrowDown" ? 1 : -1))),
    });
  }

  return (
    <>
      <Field
        label="Search for"
        role="combobox"
        aria-autocomplete="list"
        aria-controls={id}
        aria-expanded={items.length > 0}
        aria-activedescendant={items[active] && `${id}-${active}`}
        value={q}
        onChange={({ target }) => setBox({ q: target.value, active: -1 })}
        onKeyDown={onKeyDown}
      />
      {error ? <Failure error={error} /> : failure}
      <div
        id={id}
        className="suggestions"
        role="listbox"
        aria-label="Suggestions"
        hidden={items.length === 0}
      >
        {items.map(({ text, score }, i) => (
          <button
            key={text}
            type="button"
            id={`${id}-${i}`}
            role="option"
            aria-selected={i === active}
            tabIndex={-1}
            onClick={() => search(text)}
          >
            <span>{text}</span> <small>{amount(score)}</small>
          </button>
        ))}
      </div>
      {data && items.length === 0 && (
        <p className="empty">Nothing starts like that. Press Enter to search for it.</p>
      )}
      <small role="status">{searched && `Your search for “${searched}” was counted.`}</small>
    </>
  );
}
