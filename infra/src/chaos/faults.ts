// Every fault, by name.
import type { Fault } from "./fault.ts";
import { INSTANCE_FAULTS, starve } from "./instances.ts";
import { SERVER_FAULTS } from "./servers.ts";

export const FAULTS: Record<string, Fault> = {
  ...INSTANCE_FAULTS,
  ...SERVER_FAULTS,
  // The traffic is the fault here, so it is the answers that are asked for the proof.
  overload: {
    does: "three times the rate of the study's load",
    seconds: 8,
    surge: 3,
    proof: "answers came at least half as fast again",
    shows: (calm, during) => during.perSecond >= 1.5 * calm.perSecond,
    inflict: ({ endure }) => endure().then(() => true),
  },
  saturation: {
    does: "three times the rate, while the instances run for only a fiftieth of the time",
    seconds: 12,
    surge: 3,
    proof: "requests waited for over a second",
    shows: (_calm, during) => during.slowestMs > 1000,
    losesTelemetry: true,
    inflict: (scene) => starve(scene, 1 / 50).then(() => true),
  },
};
