// What has become of a message on each channel, and what has run out of tries.
import { api, type Step } from "@casebook/notifications/api";
import { Card } from "../../parts/card.tsx";
import { Action } from "../../parts/form.tsx";
import { Loaded } from "../../parts/states.tsx";
import { type Actor, LIVE, useAnswer, useSelf } from "../../shell/calls.ts";

const told = (history: Step[]) =>
  history.map(({ event, detail }) => (detail ? `${event} (${detail})` : event)).join(" → ");

export function History({ actor, id }: { actor: Actor; id: string }) {
  const message = useAnswer(actor.quietly, api.getMessage, { params: { id } }, LIVE);
  return (
    <Card title="Deliveries" hint={message.data?.subject}>
      <Loaded answer={message}>
        {({ deliveries }) => (
          <ul className="list">
            {deliveries.map(({ id, channel, history }) => (
              <li key={id ?? channel} className="row">
                <span className="badge">{channel}</span>
                <small className="grow">{told(history)}</small>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}

export function DeadLetters() {
  const self = useSelf();
  const dead = useAnswer(self, api.deadLetters, { query: { limit: 10 } }, LIVE);
  const settle = (route: typeof api.replay) => self.call(route, { body: {} }).then(() => dead.mutate());
  return (
    <Card title="Dead letters" hint="Deliveries that ran out of tries, which by default takes hours.">
      <Loaded answer={dead}>
        {({ items }) =>
          items.length === 0 ? (
            <p className="empty">None.</p>
          ) : (
            <>
              <ul className="list">
                {items.map(({ id, channel, userId, history }) => (
                  <li key={id} className="row">
                    <span className="badge">{channel}</span>
                    <small className="grow">
                      To {userId}: {told(history.slice(-2))}
                    </small>
                  </li>
                ))}
              </ul>
              <div className="row">
                <Action run={() => settle(api.replay)}>Replay all</Action>
                <Action run={() => settle(api.drop)}>Drop all</Action>
              </div>
            </>
          )
        }
      </Loaded>
    </Card>
  );
}
