// Every route of every running service, from the OpenAPI document that the service itself serves.
import { Fragment } from "react";
import useSWR from "swr";
import { Link } from "wouter";
import { Heading } from "../parts/heading.tsx";
import { Loaded, Loading, NotRunning } from "../parts/states.tsx";
import { useRunning } from "../shell/calls.ts";
import { type Member, notesOn, type Operation, operationsAt, shapesOf, typeOf } from "./openapi.ts";
import "../styles/reference.css";

export default function Reference({ service = "accounts" }: { service?: string }) {
  const running = useRunning();
  const url = `/api/${service}/openapi.json`;
  const operations = useSWR(running?.includes(service) && url, operationsAt);
  if (!running) return <Loading />;
  return (
    <>
      <Heading
        title="API reference"
        lead="Send a token as Authorization: Bearer. Errors are RFC 9457 problem documents."
      >
        {running.includes(service) && (
          <a className="button" href={url}>
            OpenAPI document
          </a>
        )}
      </Heading>
      <nav className="tabs" aria-label="Services">
        {running.map((name) => (
          <Link key={name} href={`/reference/${name}`} aria-current={name === service ? "page" : undefined}>
            {name}
          </Link>
        ))}
      </nav>
      {running.includes(service) ? (
        <Loaded answer={operations}>
          {(all) => (
            <div className="operations card">
              {all.map(({ method, path, ...operation }) => (
                <details key={method + path}>
                  <summary>
                    <span className={`badge ${method.toLowerCase()}`}>{method}</span>
                    <code>{path}</code>
                    <span className="muted">{operation.summary}</span>
                  </summary>
                  <Particulars {...operation} />
                </details>
              ))}
            </div>
          )}
        </Loaded>
      ) : (
        <NotRunning service={service} />
      )}
    </>
  );
}

function Particulars({ description, parameters, requestBody, responses }: Operation) {
  const bodies = [
    ...(requestBody ? [["Body", requestBody] as const] : []),
    ...Object.entries(responses).flatMap(([status, body]) =>
      status === "default" ? [] : [[`Answer ${status}`, body] as const],
    ),
  ];
  const named = parameters.map(({ name, required = false, schema, in: place }) => ({
    name: `${name} (${place})`,
    required,
    schema,
  }));
  return (
    <div className="stack">
      <p>{description}</p>
      {named.length > 0 && <h2>Parameters</h2>}
      {named.length > 0 && <Shapes shapes={[named]} />}
      {bodies.map(([title, { content = {} }]) => {
        const [type = "no body", { schema = {} } = {}] = Object.entries(content)[0] ?? [];
        return (
          <Fragment key={title}>
            <h2>
              {title} <small>{type}</small>
            </h2>
            <Shapes shapes={shapesOf(schema)} />
          </Fragment>
        );
      })}
    </div>
  );
}

const Shapes = ({ shapes }: { shapes: Member[][] }) =>
  shapes.map((members) => (
    <ul className="members" key={JSON.stringify(members)}>
      {members.map(({ name, required, schema }) => (
        <li key={name}>
          <code>{name}</code> {typeOf(schema)}
          {!required && ", optional"} <small>{notesOn(schema)}</small>
          <Shapes shapes={shapesOf(schema)} />
        </li>
      ))}
    </ul>
  ));
