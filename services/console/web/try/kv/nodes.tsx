// The store's nodes, kept up to date, and what can be done with one.
import { api } from "@casebook/kv/api";
import type { z } from "zod";
import { Choice } from "../../parts/card.tsx";
import { Action } from "../../parts/form.tsx";
import { type Actor, useAnswer, useSelf } from "../../shell/calls.ts";
import { useSignedIn } from "../../shell/session.ts";

export type Node = z.output<typeof api.listNodes.response>["items"][number];
export type Nodes = ReturnType<typeof useNodes>;

export const OFTEN = { refreshInterval: 400, dedupingInterval: 0 };

export const useNodes = (actor: Actor) => useAnswer(actor.quietly, api.listNodes, {}, OFTEN);

export const Via = (props: { nodes: Node[] | undefined; value: string; onChange(name: string): void }) => (
  <div className="row">
    <small>Through</small>
    <Choice
      label="Through"
      options={props.nodes?.map(({ name }) => name) ?? []}
      value={props.value}
      onChange={props.onChange}
    />
  </div>
);

export function Health({ node: { state } }: { node: Node }) {
  if (!state) return <span className="badge bad">down</span>;
  return (
    <span className={`badge ${state.isIsolated ? "warn" : "ok"}`}>{state.isIsolated ? "cut off" : "up"}</span>
  );
}

/** Only an operator is offered it, whomever they are acting as. */
export function Cut({ node: { name, state }, nodes }: { node: Node; nodes: Nodes }) {
  const [self, signedIn] = [useSelf(), useSignedIn()];
  if (!signedIn?.operator || !state) return null;
  const verb = state.isIsolated ? "Heal" : "Cut off";
  const params = { name };
  const change = () =>
    state.isIsolated ? self.call(api.heal, { params }) : self.call(api.isolate, { params, body: {} });
  return (
    <Action label={`${verb} ${name}`} run={() => change().then(() => nodes.mutate())}>
      {verb}
    </Action>
  );
}
