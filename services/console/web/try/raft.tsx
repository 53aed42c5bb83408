// Terms, roles and logs as they change. Cut the leader off, and write on either side.
import { api } from "@casebook/kv/api";
import { useState } from "react";
import { Card } from "../parts/card.tsx";
import { colourOf } from "../parts/colours.ts";
import { Action, Field, Form } from "../parts/form.tsx";
import { Loaded } from "../parts/states.tsx";
import type { TryProps } from "../study/try.tsx";
import { textOf } from "./kv/key.tsx";
import { Cut, Health, type Node, useNodes, Via } from "./kv/nodes.tsx";

const params = { bucket: "strong", key: "motto" };

function Log({ node: { name, state } }: { node: Node }) {
  const { log = [], commit = 0 } = state?.raft ?? {};
  return (
    <ul className="chips" aria-label={`The log of ${name}`}>
      {log.map(({ index, term }) => (
        <li key={index} className={index > commit ? "badge warn" : "badge"} title={`Term ${term}`}>
          <i className="dot" style={{ background: colourOf(term % 8) }} /> {index}
          {index > commit && "?"}
        </li>
      ))}
    </ul>
  );
}

export default function Raft({ actor }: TryProps) {
  const nodes = useNodes(actor);
  const [via, setVia] = useState("kv");
  const [said, setSaid] = useState("");
  const where = { params, query: { via } };
  async function show(verb: string, call: Promise<{ values: unknown[] }>) {
    setSaid("");
    setSaid(`${verb} through ${via}: ${(await call).values.map(textOf).join() || "nothing"}`);
  }
  return (
    <>
      <Card
        title="The group"
        hint="Each entry has the colour of its term, and a question mark until it is committed."
      >
        <Loaded answer={nodes}>
          {({ items }) => (
            <ul className="list" aria-label="Members">
              {items
                .filter(({ state }) => state?.raft !== null)
                .map((node) => (
                  <li key={node.name} className="stack">
                    <div className="row">
                      <span className="grow">
                        {node.name} <Health node={node} />{" "}
                        {node.state?.raft && `${node.state.raft.role} in term ${node.state.raft.term}`}
                      </span>
                      <Cut node={node} nodes={nodes} />
                    </div>
                    <Log node={node} />
                  </li>
                ))}
            </ul>
          )}
        </Loaded>
      </Card>
      <Card
        title="One copy, or none"
        hint="A node that is cut off refuses. It never answers with an old value."
      >
        <Via nodes={nodes.data?.items} value={via} onChange={setVia} />
        <Form
          button="Write"
          onSubmit={({ value }) => show("Written", actor.call(api.put, { ...where, body: { value } }))}
        >
          <Field label="Motto" name="value" maxLength={60} />
        </Form>
        <div className="row">
          <Action run={() => show("Read", actor.call(api.get, where))}>Read it</Action>
          <p role="status">{said}</p>
        </div>
      </Card>
    </>
  );
}
