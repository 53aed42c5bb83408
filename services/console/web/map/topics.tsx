// The topics of the event log, and how far behind each of their consumer groups is.
import type { MapState } from "../../src/api.ts";
import { amount } from "../parts/formats.ts";

export function Topics({ state: { topics, servers } }: { state: MapState }) {
  const isUp = servers.some(({ name, answering }) => name === "events" && answering);
  const rows = topics.flatMap(({ name, published, groups }) =>
    (groups.length > 0 ? groups : [undefined]).map((group) => ({ name, published, group })),
  );
  if (rows.length === 0)
    return <p className="empty">{isUp ? "No topics yet." : "The event log does not answer."}</p>;
  return (
    <table>
      <thead>
        <tr>
          <th>Topic and group</th>
          <th className="number">Events</th>
          <th className="number">Lag</th>
        </tr>
      </thead>
      <tbody>
        {rows.map(({ name, published, group }) => (
          <tr key={`${name} ${group?.name}`}>
            <td>
              {name} <small>{group ? `→ ${group.name}` : "not read yet"}</small>
            </td>
            <td className="number">{amount(published)}</td>
            <td className="number">{amount(group?.lag ?? null)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
