// The first page: the live map for the operator, and the studies for everyone.
import { Link } from "wouter";
import { Heading } from "../parts/heading.tsx";
import { Loaded } from "../parts/states.tsx";
import { useStudies } from "../shell/calls.ts";
import { useSignedIn } from "../shell/session.ts";
import { LiveMap } from "./map.tsx";
import "../styles/map.css";

export function Home() {
  const [signedIn, studies] = [useSignedIn(), useStudies()];
  return (
    <div className="stack">
      {signedIn?.operator ? (
        <LiveMap />
      ) : (
        <Heading
          title="Casebook"
          lead="The system-design curriculum as one running system. Only the operator, who signs in with the link that npm start prints, sees its live map."
        />
      )}
      <h2>Case studies</h2>
      <Loaded answer={studies}>
        {({ items }) => (
          <ul className="studies">
            {items.map(({ name, title, ideas }) => (
              <li key={name}>
                <Link className="card" href={`/studies/${name}/${signedIn ? "try" : "read"}`}>
                  <strong>{title}</strong>
                  <span className="muted">{ideas}</span>
                </Link>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </div>
  );
}
