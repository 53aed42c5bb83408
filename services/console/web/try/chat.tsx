// One conversation on three devices. Take one offline, write on another, and watch the first catch up.
import { api as accounts } from "@casebook/accounts/api";
import { api, type Summary } from "@casebook/chat/api";
import { useEffect, useState } from "react";
import useSWR from "swr";
import { Card, Choice } from "../parts/card.tsx";
import { Field, Form } from "../parts/form.tsx";
import { Loaded } from "../parts/states.tsx";
import { type Actor, actorOf, useAnswer } from "../shell/calls.ts";
import { borrow, DEMO_USERS, useSignedIn } from "../shell/session.ts";
import type { TryProps } from "../study/try.tsx";
import { Device, TRANSPORTS } from "./chat/device.tsx";

export default function Chat({ actor, operator }: TryProps) {
  const conversations = useAnswer(actor.quietly, api.listConversations, { query: { limit: 20 } });
  const [chosen, choose] = useState<string>();
  const [transport, setTransport] = useState<(typeof TRANSPORTS)[number]>("WebSocket");

  async function start({ handle = "" }: Record<string, string>) {
    const { id } = await actor.quietly.call(accounts.findUser, { params: { handle } });
    choose((await actor.call(api.createConversation, { body: { members: [id] } })).id);
    await conversations.mutate();
  }

  return (
    <>
      <Loaded answer={conversations}>
        {({ items }) => {
          const id = chosen ?? (items.find(({ otherId }) => otherId) ?? items[0])?.id;
          if (!id) return <p className="empty">No conversations yet. Start one below: try alice.</p>;
          return (
            <Card
              title="Three devices"
              hint="Take one offline, write on another, and bring it back. Each catches up from a cursor of its own."
            >
              <div className="row">
                <select aria-label="Conversation" value={id} onChange={({ target }) => choose(target.value)}>
                  {items.map((conversation) => (
                    <Option key={conversation.id} actor={actor} conversation={conversation} />
                  ))}
                </select>
                <div className="row">
                  <small>Send by</small>
                  <Choice label="Send by" options={TRANSPORTS} value={transport} onChange={setTransport} />
                </div>
              </div>
              <Devices key={id} {...{ actor, operator, id, transport }} />
            </Card>
          );
        }}
      </Loaded>
      <Card title="Start a conversation">
        <Form button="Start" onSubmit={start}>
          <Field label="With whom" name="handle" autoCapitalize="none" />
        </Form>
      </Card>
    </>
  );
}

function Option({ actor, conversation: { id, title, otherId } }: { actor: Actor; conversation: Summary }) {
  const { data } = useAnswer(actor.quietly, api.listMembers, otherId ? { params: { id } } : null);
  return (
    <option value={id}>
      {title ?? data?.items.find((member) => member.id === otherId)?.handle ?? "A group"}
    </option>
  );
}

function Devices({
  actor,
  operator,
  id,
  transport,
}: TryProps & { id: string; transport: (typeof TRANSPORTS)[number] }) {
  const cast = useSWR(
    [actor.key, "devices of", id],
    async () => {
      const { items: members } = await actor.quietly.call(api.listMembers, {
        params: { id },
        query: { limit: 100 },
      });
      const { handle } = actor.user;
      const partner = members.find(
        (other) => operator && other.handle !== handle && DEMO_USERS.includes(other.handle),
      );
      // Only an operator can sign in more devices. Anyone else's three share a token, and still have three cursors.
      const on = async (name: string, owner = handle) => ({
        name,
        actor: operator ? actorOf(await borrow(owner, name)) : actor,
      });
      const devices = [
        { name: "laptop", actor },
        await on("phone"),
        await (partner ? on("phone", partner.handle) : on("tablet")),
      ];
      return { members, devices };
    },
    { revalidateIfStale: false, revalidateOnReconnect: false },
  );
  // A device that has been signed out is signed in again, or it would be connecting for ever.
  const held = [actor, ...Object.values(useSignedIn()?.borrowed ?? {})].map(({ token }) => token);
  const lost = cast.data?.devices.find((device) => !held.includes(device.actor.token));
  useEffect(() => {
    if (lost) void cast.mutate();
  }, [lost, cast.mutate]);
  return (
    <Loaded answer={cast}>
      {({ members, devices }) => (
        <div className="devices">
          {devices.map((device) => (
            <Device
              key={`${device.actor.user.id} ${device.name}`}
              {...device}
              {...{ id, members, transport }}
            />
          ))}
        </div>
      )}
    </Loaded>
  );
}
