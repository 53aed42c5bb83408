// Send a message, see it arrive in the sandboxes, and break a provider to watch the retries.
import { ALL_KINDS, api, CHANNELS, type Contact } from "@casebook/notifications/api";
import { useState } from "react";
import { Card } from "../parts/card.tsx";
import { Action, Field, Form } from "../parts/form.tsx";
import { ago } from "../parts/formats.ts";
import { Loaded } from "../parts/states.tsx";
import { type Actor, LIVE, useAnswer, useSelf } from "../shell/calls.ts";
import type { TryProps } from "../study/try.tsx";
import { Addresses } from "./notifications/addresses.tsx";
import { DeadLetters, History } from "./notifications/history.tsx";

const NEWEST = { query: { limit: 6 } };

export default function Notifications({ actor, operator }: TryProps) {
  const [chosen, choose] = useState<string>();
  const inbox = useAnswer(actor.quietly, api.inbox, NEWEST, LIVE);
  const shown = chosen ?? inbox.data?.items[0]?.id;

  async function open(id: string) {
    choose(id);
    await actor.call(api.mark, { params: { id, event: "opened" } });
  }

  return (
    <>
      {operator && <Send actor={actor} onSent={() => choose(undefined)} />}
      <Card
        title="Inbox"
        hint="It gets everything: also chat messages that you missed, mentions and shared folders."
      >
        <Loaded answer={inbox}>
          {({ items }) =>
            items.length === 0 ? (
              <p className="empty">Nothing yet.</p>
            ) : (
              <ul className="list">
                {items.map(({ id, subject, body, sentAt, opened }) => (
                  <li key={id} className="row">
                    <span className="grow">
                      <Action className="link" pressed={id === shown} run={() => open(id)}>
                        {subject}
                      </Action>
                      <small className="clipped">{body}</small>
                    </span>
                    {!opened && <span className="badge">new</span>}
                    <small>{ago(sentAt)}</small>
                  </li>
                ))}
              </ul>
            )
          }
        </Loaded>
      </Card>
      {shown && <History key={shown} actor={actor} id={shown} />}
      <Sandboxes actor={actor} />
      <Addresses actor={actor} operator={operator} />
      <Preferences actor={actor} />
      {operator && <DeadLetters />}
    </>
  );
}

function Send({ actor, onSent }: { actor: Actor; onSent(): void }) {
  const self = useSelf();
  // Only the operator may send, and only the actor's calls show in the inspector.
  const { call } = actor.user.handle === "operator" ? actor : self;
  async function send({ subject, body = "", seconds }: Record<string, string>) {
    const sendAt = seconds ? new Date(Date.now() + 1000 * Number(seconds)).toISOString() : undefined;
    await call(api.send, { body: { userId: actor.user.id, subject, body, sendAt } });
    onSent();
  }
  return (
    <Card title={`Notify ${actor.user.handle}`}>
      <Form button="Send" onSubmit={send}>
        <Field label="Subject" name="subject" defaultValue="R&D <b> meets at ten" />
        <Field label="Body" name="body" required={false} defaultValue="Bring the numbers." />
        <Field
          label="In seconds (optional)"
          name="seconds"
          required={false}
          type="number"
          min={0}
          max={86_400}
        />
      </Form>
    </Card>
  );
}

function Sandboxes({ actor }: { actor: Actor }) {
  const received = useAnswer(actor.quietly, api.sandbox, NEWEST, LIVE);
  return (
    <Card
      title="Sandboxes"
      hint="What a real SMTP server, a push service and a stand-in for Twilio have accepted for you."
    >
      <Loaded answer={received}>
        {({ items }) =>
          items.length === 0 ? (
            <p className="empty">Nothing yet. Add an address below.</p>
          ) : (
            <ul className="list">
              {items.map(({ id, channel, subject, text, raw }) => (
                <li key={id}>
                  <details>
                    <summary>
                      <span className="badge">{channel}</span> {subject}{" "}
                      <small>{text.split("\n\n")[0]}</small>
                    </summary>
                    <pre className="raw">{raw}</pre>
                  </details>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}

function Preferences({ actor }: { actor: Actor }) {
  const preferences = useAnswer(actor.quietly, api.preferences);
  const saved = (call: Promise<unknown>) => call.then(() => preferences.mutate());
  const turn = (channel: Contact["channel"], kind: string, on: boolean) =>
    saved(actor.call(api.setPreference, { params: { channel, kind }, body: { on } }));
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();

  return (
    <Card
      title="Preferences"
      hint="They are read at the moment of sending, so they apply to what is already waiting."
    >
      <Loaded answer={preferences}>
        {({ off, quietHours }) => (
          <>
            {CHANNELS.map((channel) => (
              <div key={channel} className="row">
                <span className="badge">{channel}</span>
                <fieldset className="choice" aria-label={channel}>
                  {[
                    ...new Set([
                      ALL_KINDS,
                      "general",
                      "chat",
                      "mention",
                      "share",
                      ...off.map(({ kind }) => kind),
                    ]),
                  ].map((kind) => {
                    const isOff = off.some((one) => one.channel === channel && one.kind === kind);
                    return (
                      <Action key={kind} pressed={!isOff} run={() => turn(channel, kind, isOff)}>
                        {kind}
                      </Action>
                    );
                  })}
                </fieldset>
              </div>
            ))}
            {quietHours ? (
              <div className="row">
                <span className="grow">
                  Quiet from {quietHours.from} until {quietHours.until}, {quietHours.timeZone}
                </span>
                <Action run={() => saved(actor.call(api.endQuietHours))}>End quiet hours</Action>
              </div>
            ) : (
              <Form
                button="Set quiet hours"
                onSubmit={({ from = "", until = "" }) =>
                  saved(actor.call(api.setQuietHours, { body: { from, until, timeZone } }))
                }
              >
                <Field label="Quiet from" name="from" type="time" defaultValue="22:00" />
                <Field label="Until" name="until" type="time" defaultValue="07:00" />
              </Form>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
