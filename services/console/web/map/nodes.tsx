// The boxes of the map.
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { MapState, ServerState, ServiceState } from "../../src/api.ts";
import { Stats } from "../parts/card.tsx";
import { amount, bytes, counted, milliseconds, percent, rate } from "../parts/formats.ts";
import { START_EVERYTHING } from "../parts/states.tsx";
import { useStudies } from "../shell/calls.ts";

/** The launcher restarts a crashed service so soon that the gap alone could be missed. */
const NEW_SECONDS = 20;
/** Those that started within this of the first were part of the same start. */
const START_SECONDS = 10;
const OPERATIONS = { postgres: "commits/s", redis: "commands/s", events: "events/s" };

interface Shared {
  topics: MapState["topics"];
  history: MapState[];
}

/** A consumer group's name starts with that of its service. */
function lagOf(topics: MapState["topics"], prefix = ""): number | null {
  const groups = topics.flatMap((topic) => topic.groups).filter(({ name }) => name.startsWith(prefix));
  return groups.length > 0 ? groups.reduce((total, { lag }) => total + lag, 0) : null;
}

function healthOf(
  { instances, bytes: used }: ServiceState,
  all: ServiceState[],
): [tone: string, text: string] {
  const silent = instances.filter(({ answering }) => !answering).length;
  const youngest = Math.min(...instances.map(({ upSeconds }) => upSeconds ?? Number.POSITIVE_INFINITY));
  const oldest = Math.max(...all.flatMap((other) => other.instances.map(({ upSeconds }) => upSeconds ?? 0)));
  if (instances.length === 0) return ["off", "not running"];
  if (silent === instances.length) return ["bad", "not answering"];
  if (silent > 0) return ["warn", `${silent} of ${instances.length} not answering`];
  if (youngest < Math.min(NEW_SECONDS, oldest - START_SECONDS))
    return ["warn", `started ${Math.round(youngest)} s ago`];
  return [
    "ok",
    instances.length > 1 ? `${counted(instances.length, "instance")} · ${bytes(used)}` : bytes(used),
  ];
}

export function ServiceNode({ service, topics, history }: Shared & { service: ServiceState }) {
  const { name, instances, requests, p99Ms, errors, hitRatio } = service;
  const study = useStudies().data?.items.find((study) => study.service === name);
  const [tone, health] = healthOf(service, history.at(-1)?.services ?? []);
  const trend = history.map(({ services }) => services.find((other) => other.name === name)?.requests ?? 0);
  return (
    <Node name={name} href={study && `/studies/${study.name}`} tone={tone} health={health} trend={trend}>
      {instances.length === 0 ? (
        <code className="grow">{START_EVERYTHING}</code>
      ) : (
        <Stats
          of={{
            "requests/s": rate(requests),
            p99: milliseconds(p99Ms),
            "errors/s": rate(errors),
            ...(name !== "gateway" && {
              "cache hits": percent(hitRatio),
              lag: amount(lagOf(topics, `${name}.`)),
            }),
          }}
          alarming={[errors > 0 && "errors/s"]}
        />
      )}
    </Node>
  );
}

export function ServerNode({ server, topics, history }: Shared & { server: ServerState }) {
  const { name, title, answering, operations, hitRatio } = server;
  const trend = history.map(({ servers }) => servers.find((other) => other.name === name)?.operations ?? 0);
  const health = answering ? (server.bytes ? bytes(server.bytes) : "answering") : "not answering";
  const second: Record<string, string> =
    name === "events" ? { lag: amount(lagOf(topics)) } : { "cache hits": percent(hitRatio) };
  return (
    <Node name={title} tone={answering ? "ok" : "bad"} health={health} trend={trend}>
      <Stats of={{ [OPERATIONS[name]]: rate(operations), ...second }} />
    </Node>
  );
}

interface NodeProps {
  name: string;
  href?: string;
  tone: string;
  health: string;
  trend: number[];
  children: ReactNode;
}

function Node({ name, href, tone, health, trend, children }: NodeProps) {
  // A floor, so that a request or two is not drawn as a mountain.
  const peak = Math.max(20, ...trend);
  const last = Math.max(1, trend.length - 1);
  const points = trend.map((value, i) => `${i},${1 - value / peak}`).join(" ");
  return (
    <li aria-label={name}>
      <div className={`node ${tone}`}>
        <svg viewBox={`0 0 ${last} 1`} preserveAspectRatio="none" aria-hidden="true">
          <polygon points={`0,1 ${points} ${last},1`} />
        </svg>
        <div className="name">
          <strong>{href ? <Link href={href}>{name}</Link> : name}</strong>
          <small>
            <i className={`dot ${tone}`} /> {health}
          </small>
        </div>
        {children}
      </div>
    </li>
  );
}
