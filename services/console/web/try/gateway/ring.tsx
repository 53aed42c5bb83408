// The gateway's own ring, run in the page.
import { hash32, Ring } from "@casebook/hashing";
import { useState } from "react";
import { Card, Choice, Stats } from "../../parts/card.tsx";
import { arc, pointAt } from "../../parts/circle.ts";
import { colourOf } from "../../parts/colours.ts";
import { amount, percent } from "../../parts/formats.ts";

const [MIN_NODES, MAX_NODES] = [2, 8];
const POINTS = ["1", "10", "160"] as const;
const KEYS = Array.from({ length: 400 }, (_, i) => `user:${i}`);

const ringOf = (nodes: number, points: number) =>
  new Ring(
    Array.from({ length: nodes }, (_, index) => ({ name: `node-${index + 1}`, index })),
    points,
  );

export function RingDemo() {
  const [{ before, nodes }, setSize] = useState({ before: 4, nodes: 4 });
  const [points, setPoints] = useState<(typeof POINTS)[number]>("160");
  const [old, ring] = [ringOf(before, Number(points)), ringOf(nodes, Number(points))];
  const keys = KEYS.map((key) => {
    const owner = ring.owner(key)?.index ?? 0;
    return { key, hash: hash32(key), owner, moved: owner !== old.owner(key)?.index };
  });
  const shareOf = (is: (key: (typeof keys)[number]) => boolean) =>
    percent(keys.filter(is).length / keys.length);
  const resize = (by: number) => {
    if (nodes + by >= MIN_NODES && nodes + by <= MAX_NODES) setSize({ before: nodes, nodes: nodes + by });
  };

  return (
    <Card
      title="Add a node to the ring"
      hint="A key belongs to the next node clockwise. The large dots are the keys that have just moved."
    >
      <div className="ring">
        <svg
          viewBox="-110 -110 220 220"
          role="img"
          aria-label={`${KEYS.length} keys on a ring of ${nodes} nodes`}
        >
          {ring.owners.map(({ index }, i) => {
            const [start = 0, end = 0] = [ring.positions.at(i - 1), ring.positions[i]];
            return <path key={end} stroke={colourOf(index)} d={arc(start / 2 ** 32, end / 2 ** 32, 102)} />;
          })}
          {keys.map(({ key, hash, owner, moved }, i) => {
            const { x, y } = pointAt(hash / 2 ** 32, 56 + (i % 9) * 4.4);
            return <circle key={key} cx={x} cy={y} r={moved ? 3 : 1.4} fill={colourOf(owner)} />;
          })}
          <text>{nodes} nodes</text>
        </svg>
        <div className="stack">
          <div className="row">
            <button
              type="button"
              className="primary"
              aria-disabled={nodes === MAX_NODES}
              onClick={() => resize(1)}
            >
              Add a node
            </button>
            <button type="button" aria-disabled={nodes === MIN_NODES} onClick={() => resize(-1)}>
              Remove one
            </button>
          </div>
          <div role="status">
            <Stats
              of={{
                "keys moved": shareOf(({ moved }) => moved),
                "by modulo": shareOf(({ hash }) => hash % before !== hash % nodes),
                "the ideal": percent(Math.abs(nodes - before) / Math.max(nodes, before)),
              }}
            />
          </div>
          <div className="row">
            <small>Points for each node</small>
            <Choice label="Points for each node" options={POINTS} value={points} onChange={setPoints} />
          </div>
          <ul className="chips" aria-label="Keys on each node">
            {Array.from({ length: nodes }, (_, index) => index).map((index) => (
              <li key={index} className="badge">
                <i className="dot" style={{ background: colourOf(index) }} />{" "}
                {amount(keys.filter(({ owner }) => owner === index).length)} keys
              </li>
            ))}
          </ul>
        </div>
      </div>
    </Card>
  );
}
