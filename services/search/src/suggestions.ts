// Tells autocomplete what a signed-in user has searched for, as that user. The search never waits for this, and it is
// left undone if autocomplete is down or behind.
import { api } from "@casebook/autocomplete/api";
import { connect } from "@casebook/platform/api";
import type { Instances } from "@casebook/platform/service";

const MAX_IN_FLIGHT = 64;

export type Suggest = (text: string, authorization: string | undefined) => void;

export function suggestions(instances: Pick<Instances, "alive">): Suggest {
  let [inFlight, turn] = [0, 0];
  return (text, authorization) => {
    const token = /^Bearer (.+)/i.exec(authorization ?? "")?.[1];
    const all = token ? instances.alive.filter(({ service }) => service === "autocomplete") : [];
    const instance = all[turn++ % all.length];
    if (!instance || inFlight >= MAX_IN_FLIGHT) return;
    inFlight++;
    const done = () => inFlight--;
    connect(instance.url, token)(api.recordQuery, { body: { text } }).then(done, done);
  };
}
