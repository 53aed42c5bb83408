// One device's screen.

import { api, type Member } from "@casebook/chat/api";
import { useState } from "react";
import { Field, Form } from "../../parts/form.tsx";
import { counted } from "../../parts/formats.ts";
import { scrolling } from "../../parts/scrolling.ts";
import { Failure } from "../../parts/states.tsx";
import type { Actor } from "../../shell/calls.ts";
import { useConnection } from "./connection.ts";

export const TRANSPORTS = ["WebSocket", "HTTP"] as const;

interface Props {
  name: string;
  actor: Actor;
  /** Of the conversation. */
  id: string;
  members: Member[];
  transport: (typeof TRANSPORTS)[number];
}

export function Device({ name, actor, id, members, transport }: Props) {
  const [online, setOnline] = useState(true);
  const { lines, marks, isLive, caughtUp, error, typist, client } = useConnection(actor, id, members, online);
  const title = `${actor.user.handle}'s ${name}`;
  const handleOf = (userId: string) => members.find((member) => member.id === userId)?.handle ?? "someone";
  const others = Object.entries(marks).flatMap(([userId, mark]) => (userId === actor.user.id ? [] : mark));

  function receiptOf(seq: number) {
    if (others.every(({ read }) => read >= seq)) return "read";
    return others.every(({ delivered }) => delivered >= seq) ? "delivered" : "sent";
  }

  async function send({ text = "" }: Record<string, string>) {
    if (!online) throw new Error("This device is offline.");
    const clientId = Math.random().toString(36).slice(2);
    if (transport === "HTTP") await actor.call(api.sendMessage, { params: { id }, body: { clientId, text } });
    else await client.current?.send(id, text, clientId);
  }

  function status() {
    if (!online) return "Offline";
    if (!isLive) return "Connecting";
    if (typist && typist !== actor.user.id) return `${handleOf(typist)} is typing`;
    return caughtUp ? `Live. Caught up on ${counted(caughtUp, "message")}` : "Live";
  }

  return (
    <section className="device" aria-label={title} data-online={online}>
      <div className="row">
        <h3 className="grow">{title}</h3>
        <input
          type="checkbox"
          role="switch"
          aria-label="Online"
          aria-checked={online}
          checked={online}
          onChange={() => setOnline(!online)}
        />
      </div>
      <small role="status">
        <i className={`dot ${isLive ? "ok" : "off"}`} /> {status()}
      </small>
      {error ? <Failure error={error} /> : null}
      <div {...scrolling("messages")} role="log" aria-label={`Messages on ${title}`}>
        <ol>
          {lines.map(({ seq, userId, text, edited, late }) => (
            <li key={seq} data-own={userId === actor.user.id} data-late={late}>
              <p className="text" dir="auto">
                {text ?? <em>Deleted</em>}
              </p>
              <small>
                #{seq} · {userId === actor.user.id ? receiptOf(seq) : handleOf(userId)}
                {edited && " · edited"}
                {late && " · caught up"}
              </small>
            </li>
          ))}
        </ol>
      </div>
      <Form button="Send" onSubmit={send}>
        <Field label="Message" name="text" size={4} onChange={() => client.current?.typing(id)} />
      </Form>
    </section>
  );
}
