// Type and be completed. Then have ten people search for something new, and see it trend.
import { api } from "@casebook/autocomplete/api";
import { useState } from "react";
import { Card } from "../parts/card.tsx";
import { Bars } from "../parts/charts.tsx";
import { Field, Form, useTask } from "../parts/form.tsx";
import { SearchBox } from "../parts/search-box.tsx";
import { Loaded } from "../parts/states.tsx";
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
        <CountedSearch actor={actor} />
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

function CountedSearch({ actor }: { actor: Actor }) {
  const [searched, setSearched] = useState<string>();
  const { start, failure } = useTask();
  const search = (text: string) =>
    start(async () => {
      await actor.call(api.recordQuery, { body: { text } });
      setSearched(text);
    });

  return (
    <>
      <SearchBox caller={actor} onSearch={search} />
      {failure}
      <small role="status">{searched && `Your search for “${searched}” was counted.`}</small>
    </>
  );
}
