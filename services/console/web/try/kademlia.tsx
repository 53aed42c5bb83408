// Kademlia's own tables and lookup, run in the page.
import { seededRandom } from "@casebook/hashing";
import { lookUp } from "@casebook/kademlia/lookup";
import { ID_BITS, RoutingTable, randomId } from "@casebook/kademlia/table";
import { useMemo, useState } from "react";
import { Card, Choice, Stats } from "../parts/card.tsx";
import { Action } from "../parts/form.tsx";

const SIZES = ["10", "100", "400"] as const;
const K = 3;

function networkOf(size: number) {
  const random = seededRandom(size);
  const contacts = Array.from({ length: size }, () => ({ id: randomId(random), address: "" }));
  return contacts.map(({ id }, i) => {
    const table = new RoutingTable(id, K);
    // Each hears of the others in an order of its own, and keeps the first k for each bucket.
    for (const contact of [...contacts.slice(i), ...contacts.slice(0, i)]) table.hear(contact);
    return { id, table };
  });
}

export default function Kademlia() {
  const [size, setSize] = useState<(typeof SIZES)[number]>("100");
  const nodes = useMemo(() => networkOf(Number(size)), [size]);
  const [trace, setTrace] = useState<{
    key: string;
    hops: number;
    asked: { id: string; shared: number }[];
  }>();

  async function find() {
    const key = randomId(Math.random);
    const asked: { id: string; shared: number }[] = [];
    const { hops } = await lookUp(key, K, nodes[0]?.table.nearest(key, K) ?? [], async ({ id }) => {
      const table = nodes.find((node) => node.id === id)?.table;
      asked.push({ id, shared: ID_BITS - 1 - (table?.bucketOf(key) ?? 0) });
      return { contacts: table?.nearest(key, K) ?? [] };
    });
    setTrace({ key, hops, asked });
  }

  const bitsOf = (id: string) => Number.parseInt(id.slice(0, 4), 16).toString(2).padStart(16, "0");
  return (
    <Card
      title="Follow a lookup"
      hint={`With k = ${K}. Each node that is asked knows others that share more leading bits with the key.`}
    >
      <div className="row">
        <small>Nodes</small>
        <Choice label="Nodes" options={SIZES} value={size} onChange={setSize} />
        <Action className="primary" run={find}>
          Look up a random key
        </Action>
      </div>
      {trace && (
        <div className="stack" role="status">
          <Stats of={{ hops: String(trace.hops), requests: String(trace.asked.length) }} />
          <ol className="list" aria-label="Nodes asked">
            <li>
              <code>{bitsOf(trace.key)}…</code> <small>the key</small>
            </li>
            {trace.asked.map(({ id, shared }) => (
              <li key={id}>
                <code>
                  <mark>{bitsOf(id).slice(0, shared)}</mark>
                  {bitsOf(id).slice(shared)}…
                </code>{" "}
                <small>shares {shared} bits</small>
              </li>
            ))}
          </ol>
        </div>
      )}
    </Card>
  );
}
