// A user's addresses, their codes, and for the operator a way to break the sandbox behind each.
import { api, type Contact } from "@casebook/notifications/api";
import { Card } from "../../parts/card.tsx";
import { Action, Field, Form } from "../../parts/form.tsx";
import { Loaded } from "../../parts/states.tsx";
import { LIVE, useAnswer, useSelf } from "../../shell/calls.ts";
import type { TryProps } from "../../study/try.tsx";

export function Addresses({ actor, operator }: TryProps) {
  const self = useSelf();
  const contacts = useAnswer(actor.quietly, api.listContacts, {}, LIVE);
  const sandboxed = useAnswer(actor.quietly, api.channels).data?.sandboxed ?? [];
  const saved = (call: Promise<unknown>) => call.then(() => contacts.mutate());

  const add = ({ address = "" }: Record<string, string>) =>
    saved(
      actor.call(api.addContact, { body: { channel: address.includes("@") ? "email" : "sms", address } }),
    );
  const subscribe = async () =>
    saved(
      actor.call(api.addContact, {
        body: { channel: "push", subscription: await actor.call(api.newDevice) },
      }),
    );
  const fail = ({ address }: Contact, failureRate: number) =>
    self.call(api.setFault, { body: { address, failureRate } });

  return (
    <Card title="Addresses" hint="An email address or a phone gets nothing but a code until you type it in.">
      <Loaded answer={contacts}>
        {({ items }) => (
          <ul className="list">
            {items.map((contact) => {
              const { id, channel, address, verified } = contact;
              const verify = ({ code = "" }) =>
                saved(actor.call(api.verifyContact, { params: { id }, body: { code } }));
              return (
                <li key={id} className="row">
                  <span className="badge">{channel}</span>
                  <span className="grow clipped">{address}</span>
                  {!verified && (
                    <Form button="Verify" onSubmit={verify}>
                      <Field label="Code" name="code" inputMode="numeric" size={6} />
                    </Form>
                  )}
                  {verified && operator && sandboxed.includes(channel) && (
                    <>
                      <Action label={`Break ${address}`} run={() => fail(contact, 1)}>
                        Break
                      </Action>
                      <Action label={`Mend ${address}`} run={() => fail(contact, 0)}>
                        Mend
                      </Action>
                    </>
                  )}
                  <Action
                    label={`Remove ${address}`}
                    run={() => saved(actor.call(api.removeContact, { params: { id } }))}
                  >
                    Remove
                  </Action>
                </li>
              );
            })}
          </ul>
        )}
      </Loaded>
      <Form button="Add" onSubmit={add}>
        <Field label="Email address, or phone number with +" name="address" />
        {sandboxed.includes("push") && <Action run={subscribe}>Add a push device</Action>}
      </Form>
    </Card>
  );
}
