// The stack from left to right: the gateway, the services behind it, and the servers that they stand on.
import { useState } from "react";
import { Link } from "wouter";
import type { MapState } from "../../src/api.ts";
import { Card } from "../parts/card.tsx";
import { Command } from "../parts/command.tsx";
import { Heading } from "../parts/heading.tsx";
import { Loaded } from "../parts/states.tsx";
import { useMap } from "../shell/calls.ts";
import { ServerNode, ServiceNode } from "./nodes.tsx";
import { Topics } from "./topics.tsx";
import { Wires } from "./wires.tsx";

/** How many readings a sparkline spans. */
const HISTORY = 60;
/** Watching the map is itself a few requests a second. */
const BUSY = 5;

export function LiveMap() {
  const [history, setHistory] = useState<MapState[]>([]);
  const onSuccess = (state: MapState) => setHistory((earlier) => [...earlier.slice(1 - HISTORY), state]);
  const map = useMap(true, { onSuccess });
  return (
    <>
      <Heading title="Map" lead="Every service and server, over the last few seconds.">
        <Link className="button primary" href="/studies/shortener">
          Start here: shorten a link
        </Link>
      </Heading>
      <Loaded answer={map}>
        {(state) => (
          <>
            <Diagram state={state} history={history} isStale={Boolean(map.error)} />
            <div className="columns">
              <Card title="Make something happen" hint="Run one of these in a terminal, and watch the map.">
                <p>Send traffic:</p>
                <Command text="npm run casebook -- load shortener" />
                <Kill state={state} />
              </Card>
              <Card
                title="Consumer lag"
                hint="Events that are in the log, and that a group has yet to handle."
              >
                <Topics state={state} />
              </Card>
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}

function Kill({ state }: { state: MapState }) {
  const [instance] = state.services.find(({ name }) => name === "shortener")?.instances ?? [];
  // In a container every service is one of the first processes, and its number means another one outside.
  const isContained = (instance?.pid ?? 0) < 100;
  return (
    instance && (
      <>
        <p>Kill the shortener:</p>
        <Command text={isContained ? "docker compose kill shortener" : `kill -9 ${instance.pid}`} />
      </>
    )
  );
}

function Diagram({ state, history, isStale }: { state: MapState; history: MapState[]; isStale: boolean }) {
  const gateway = state.services.filter(({ name }) => name === "gateway");
  const services = state.services.filter(({ name }) => name !== "gateway");
  const nodes = (some: MapState["services"]) =>
    some.map((service) => (
      <ServiceNode key={service.name} service={service} topics={state.topics} history={history} />
    ));
  const toServices = services.map(({ requests }, to) => ({ from: 0, to, isBusy: requests > BUSY }));
  const toServers = services.flatMap(({ uses, requests }, from) =>
    state.servers.flatMap(({ name }, to) =>
      uses.includes(name) ? { from, to, isBusy: requests > BUSY } : [],
    ),
  );
  return (
    <div className="map" data-stale={isStale}>
      <ul aria-label="The front door">{nodes(gateway)}</ul>
      <Wires left={1} right={services.length} wires={toServices} />
      <ul className="services" aria-label="Services">
        {nodes(services)}
      </ul>
      <Wires left={services.length} right={state.servers.length} wires={toServers} />
      <ul aria-label="Servers">
        {state.servers.map((server) => (
          <ServerNode key={server.name} server={server} topics={state.topics} history={history} />
        ))}
      </ul>
    </div>
  );
}
