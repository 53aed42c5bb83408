// Write through the outbox, repeat the write, and watch the log.
import { api as feed } from "@casebook/feed/api";
import { useState } from "react";
import { Topics } from "../map/topics.tsx";
import { Card } from "../parts/card.tsx";
import { Action } from "../parts/form.tsx";
import { Loaded } from "../parts/states.tsx";
import { actorOf, useMap } from "../shell/calls.ts";
import { borrow } from "../shell/session.ts";
import type { TryProps } from "../study/try.tsx";

const BURST = 200;
/** No one follows this demo user, so a burst fills no one's feed. */
const LOUD_USER = "judy";

export default function Events({ actor, operator }: TryProps) {
  const map = useMap(operator);
  const [last, setLast] = useState<{ key: string; id: string; sends: number }>();

  async function post(idempotencyKey: string) {
    // Someone else from the feed's demo data: a handle that no one has makes no event.
    const mentioned = actor.user.handle === "alice" ? "bob" : "alice";
    const body = { text: `This post left through the outbox, @${mentioned}.` };
    const { id } = await actor.call(feed.createPost, { body, idempotencyKey });
    setLast({ key: idempotencyKey, id, sends: id === last?.id ? last.sends + 1 : 1 });
  }

  async function burst() {
    const { call } = actorOf(await borrow(LOUD_USER)).quietly;
    await Promise.all(
      Array.from({ length: BURST }, (_, i) => call(feed.createPost, { body: { text: `Post ${i + 1}` } })),
    );
  }

  return (
    <>
      <Card
        title="One write, one event"
        hint="A post commits together with its events. A relay then moves them to the log, and a consumer fans the post out."
      >
        <div className="row">
          <Action className="primary" run={() => post(Math.random().toString(36).slice(2))}>
            Post, with a mention
          </Action>
          {last && <Action run={() => post(last.key)}>Send the same request again</Action>}
          {operator && <Action run={burst}>Post {BURST} at once</Action>}
        </div>
        <p role="status">
          {last &&
            (last.sends === 1
              ? `Post ${last.id} is committed.`
              : `Sent ${last.sends} times with one Idempotency-Key: it is still post ${last.id}, and there is no new event.`)}
        </p>
      </Card>
      <Card
        title="The log"
        hint="Each post adds an event to feed.fanouts, and each mention one to feed.mentions."
      >
        {operator ? (
          <Loaded answer={map}>{(state) => <Topics state={state} />}</Loaded>
        ) : (
          <p className="empty">Only the operator sees the log.</p>
        )}
      </Card>
    </>
  );
}
