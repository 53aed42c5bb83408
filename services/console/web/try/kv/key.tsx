// One key of the bucket that is always writable, and its copy on each node.
import { api } from "@casebook/kv/api";
import type { ReactNode } from "react";
import { Card } from "../../parts/card.tsx";
import { Field, Form } from "../../parts/form.tsx";
import { Loaded } from "../../parts/states.tsx";
import { type Actor, useAnswer } from "../../shell/calls.ts";
import { OFTEN } from "./nodes.tsx";

const params = { bucket: "available", key: "dinner" };

export const textOf = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

export function Key({ actor, via, choice }: { actor: Actor; via: string; choice: ReactNode }) {
  const copies = useAnswer(actor.quietly, api.copies, { params }, OFTEN);
  async function put({ value }: Record<string, string>) {
    const { context } = await actor.call(api.get, { params, query: { via } });
    await actor.call(api.put, { params, query: { via }, body: { value, context } });
    await copies.mutate();
  }
  return (
    <Card
      title="Make siblings"
      hint="Cut a node off, put one dinner through it and another through a different node, and heal it. A put replaces only what it has read."
    >
      {choice}
      <Form button="Put" onSubmit={put}>
        <Field label="Dinner" name="value" maxLength={60} />
      </Form>
      <Loaded answer={copies}>
        {({ items }) => (
          <ul className="list" aria-label="Copies">
            {items
              .toSorted((a, b) => a.node.localeCompare(b.node))
              .map(({ node, values }) => (
                <li key={node} className="row">
                  <span className="grow">{node}</span>
                  {!values?.length && <small>{values ? "nothing" : "down"}</small>}
                  {values?.map(textOf).map((text) => (
                    <span key={text} className={values.length > 1 ? "badge warn" : "badge"}>
                      {text}
                    </span>
                  ))}
                </li>
              ))}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}
