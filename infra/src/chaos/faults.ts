// Every fault, by name.
import type { Fault } from "./fault.ts";
import { INSTANCE_FAULTS } from "./instances.ts";
import { SERVER_FAULTS } from "./servers.ts";

export const FAULTS: Record<string, Fault> = {
  ...INSTANCE_FAULTS,
  ...SERVER_FAULTS,
  overload: {
    does: "three times the rate of the study's load",
    seconds: 8,
    surge: 3,
    // The traffic is the fault here, so it is the answers that are asked for the proof.
    proof: "answers came at least half as fast again",
    inflict: ({ endure }) => endure().then(() => true),
  },
};
