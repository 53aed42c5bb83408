// The ring's partitions, each in the colour of its first home, and how each node sees the others.
import { api } from "@casebook/kv/api";
import { Card, Stats } from "../../parts/card.tsx";
import { arc } from "../../parts/circle.ts";
import { colourOf } from "../../parts/colours.ts";
import { amount } from "../../parts/formats.ts";
import { Loaded } from "../../parts/states.tsx";
import { type Actor, LIVE, useAnswer } from "../../shell/calls.ts";
import { Cut, Health, type Node, type Nodes } from "./nodes.tsx";

function notesOn({ zone, state }: Node): string {
  const list = (what: string, names: string[] = []) =>
    names.length > 0 ? `${what} ${names.join(" and ")}` : [];
  const notes = [
    zone ? `zone ${zone}` : "not in the ring",
    list("suspects", state?.suspects),
    list("has hints for", state?.owesHintsTo),
  ];
  return notes.flat().join("; ");
}

export function Ring({ actor, nodes }: { actor: Actor; nodes: Nodes }) {
  const { data: ring } = useAnswer(actor.quietly, api.ring, {}, LIVE);
  return (
    <Card
      title="The ring"
      hint="A node that is cut off still serves clients. The others suspect it after about five seconds of gossip."
    >
      <Loaded answer={nodes}>
        {({ items }) => {
          const total = (count: keyof NonNullable<Node["state"]>["counts"]) =>
            amount(items.reduce((sum, { state }) => sum + (state?.counts[count] ?? 0), 0));
          const arcs = ring?.firstHomes.map((home, i, { length }) => ({
            home,
            path: arc(i / length, (i + 1) / length, 102),
          }));
          return (
            <div className="ring">
              <svg
                viewBox="-110 -110 220 220"
                role="img"
                aria-label={`The partitions of ${items.length} nodes`}
              >
                {arcs?.map(({ home, path }) => (
                  <path key={path} d={path} stroke={colourOf(items.findIndex(({ name }) => name === home))} />
                ))}
                <text>{ring && `version ${ring.version}, ${ring.stage}`}</text>
              </svg>
              <div className="stack">
                <ul className="list" aria-label="Nodes">
                  {items.map((node, i) => (
                    <li key={node.name} className="row">
                      <i className="dot" style={{ background: colourOf(i) }} />
                      <span className="grow">
                        {node.name} <Health node={node} /> <small>{notesOn(node)}</small>
                      </span>
                      <Cut node={node} nodes={nodes} />
                    </li>
                  ))}
                </ul>
                <Stats
                  of={{
                    "hints delivered": total("hintsDelivered"),
                    "read repairs": total("readRepairs"),
                    "Merkle repairs": total("keysRepaired"),
                  }}
                />
              </div>
            </div>
          );
        }}
      </Loaded>
    </Card>
  );
}
