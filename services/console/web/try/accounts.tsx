// Ask whether a handle is taken, sign devices out, and hold an API key to its rules.
import { api } from "@casebook/accounts/api";
import { useState } from "react";
import { Card } from "../parts/card.tsx";
import { Command } from "../parts/command.tsx";
import { Action, Field, Form } from "../parts/form.tsx";
import { Paged } from "../parts/paged.tsx";
import { Failure } from "../parts/states.tsx";
import { type Actor, useAnswer } from "../shell/calls.ts";
import { DeviceList } from "../shell/devices.tsx";
import type { TryProps } from "../study/try.tsx";

export default function Accounts({ actor }: TryProps) {
  const [handle, setHandle] = useState("");
  const { data, error } = useAnswer(actor, api.availability, handle ? { query: { handle } } : null);
  return (
    <>
      <Card
        title="Is it taken?"
        hint="A Bloom filter answers for nearly every free handle. Only its maybe costs a query: try alice."
      >
        <Field
          label="Handle"
          value={handle}
          onChange={({ target }) => setHandle(target.value)}
          autoCapitalize="none"
        />
        {error && <Failure error={error} />}
        <p role="status">
          {data && (
            <span className={`badge ${data.available ? "ok" : "warn"}`}>
              {data.available ? "Free" : "Taken"}
            </span>
          )}
        </p>
      </Card>
      <Keys actor={actor} />
      <Card
        title="Devices"
        hint="Every instance of every service refuses a device within a second of its being signed out."
      >
        <DeviceList caller={actor} />
      </Card>
    </>
  );
}

function Keys({ actor }: { actor: Actor }) {
  const [made, setMade] = useState<{ id: string; key: string }>();
  const create = async ({ name = "", path = "" }: Record<string, string>) =>
    setMade(await actor.call(api.createKey, { body: { name, rules: [{ path }] } }));
  async function remove(id: string) {
    await actor.call(api.deleteKey, { params: { id } });
    setMade((shown) => (shown?.id === id ? undefined : shown));
  }
  return (
    <Card title="API keys" hint="A key acts as you, on the paths that its rule allows and no others.">
      <Form button="Make a key" onSubmit={create}>
        <Field label="Name" name="name" defaultValue="My script" />
        <Field label="Allowed paths" name="path" defaultValue="/api/shortener/**" />
      </Form>
      {made && (
        <>
          <p>The key is shown only now:</p>
          <Command text={made.key} />
        </>
      )}
      <Paged
        name={[actor.key, "keys"]}
        revision={made?.id}
        load={(query) => actor.quietly.call(api.listKeys, { query })}
        empty="No keys yet."
      >
        {({ id, name, rules }, refresh) => (
          <li key={id} className="row">
            <span className="grow">
              {name} <small>{rules.map(({ effect, path }) => `${effect} ${path}`).join(", ")}</small>
            </span>
            <Action label={`Delete ${name}`} run={() => remove(id).then(refresh)}>
              Delete
            </Action>
          </li>
        )}
      </Paged>
    </Card>
  );
}
