// What stands in for content that is on its way, is not there, or has failed.
import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Command } from "./command.tsx";
import { Heading } from "./heading.tsx";

export const Loading = () => (
  <div className="loading" role="status" aria-label="Loading">
    <i />
    <i />
    <i />
  </div>
);

/** A browser words a failed connection as it likes, but always as a TypeError. */
function messageOf(error: unknown): string {
  if (error instanceof TypeError && /fetch|load|network/i.test(error.message))
    return "Casebook does not answer. If it was stopped, start it again with npm start.";
  return error instanceof Error ? error.message : String(error);
}

export const Failure = ({ error }: { error: unknown }) => (
  <p className="failure" role="alert">
    <CircleAlert /> <span>{messageOf(error)}</span>
  </p>
);

/** What was last loaded stays in view under a later error. */
export function Loaded<Data>(props: {
  answer: { data?: Data; error?: Error };
  children(data: Data): ReactNode;
}) {
  const { data, error } = props.answer;
  return (
    <>
      {error && <Failure error={error} />}
      {data === undefined ? !error && <Loading /> : props.children(data)}
    </>
  );
}

export const Notice = ({ title, children }: { title: string; children: ReactNode }) => (
  <section className="notice">
    <h2>{title}</h2>
    {children}
  </section>
);

export const START_EVERYTHING = "npm run casebook -- down && npm start";

export const NotRunning = ({ service }: { service: string }) => (
  <Notice title={`The ${service} service is not running`}>
    <p>
      If it has just crashed, it will be back in a moment. Otherwise, this starts Casebook again with every
      service:
    </p>
    <Command text={START_EVERYTHING} />
  </Notice>
);

export const NotFound = () => (
  <>
    <Heading title="No such page" />
    <Link href="/">Go to the first page</Link>
  </>
);
