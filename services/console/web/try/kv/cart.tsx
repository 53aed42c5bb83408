// A shopping cart, which is an observed-remove set.
import { api } from "@casebook/kv/api";
import type { ReactNode } from "react";
import { Card } from "../../parts/card.tsx";
import { Action, Field, Form } from "../../parts/form.tsx";
import { Loaded } from "../../parts/states.tsx";
import { type Actor, useAnswer } from "../../shell/calls.ts";
import { OFTEN } from "./nodes.tsx";

const params = { bucket: "available", key: "cart" };

export function Cart({ actor, via, choice }: { actor: Actor; via: string; choice: ReactNode }) {
  const where = { params, query: { via } };
  const cart = useAnswer(actor.quietly, api.getSet, where, OFTEN);
  const update = (body: { add?: string[]; remove?: string[]; context?: string }) =>
    cart.mutate(actor.call(api.updateSet, { ...where, body }));
  return (
    <Card
      title="A cart that merges itself"
      hint="Add on one side of a cut and remove on the other. After healing there are no siblings: what was removed stays out, unless it was added again."
    >
      {choice}
      <Form button="Add to the cart" onSubmit={({ item = "" }) => update({ add: [item] })}>
        <Field label="Item" name="item" maxLength={60} />
      </Form>
      <Loaded answer={cart}>
        {({ members, context }) =>
          members.length === 0 ? (
            <p className="empty">The cart is empty.</p>
          ) : (
            <ul className="list" aria-label="Cart">
              {members.map((item) => (
                <li key={item} className="row">
                  <span className="grow">{item}</span>
                  <Action label={`Remove ${item}`} run={() => update({ remove: [item], context })}>
                    Remove
                  </Action>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}
