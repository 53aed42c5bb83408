// Streaming leaves a trail of dead buffers. They are large outside V8's heap and tiny inside it, so no young
// collection comes, and V8 takes their bulk for a growing heap: it then runs a full collection every 30 MB or so,
// which is most of what streaming costs. A young collection every few megabytes frees them for next to nothing.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

const COLLECT_BYTES = 2 ** 22;
/** Smaller ones come with enough other garbage. */
const LARGE_BYTES = 2 ** 14;

let gc: ((options?: { type: "minor" }) => void) | undefined;
let churned = 0;

export function collect(what: "young" | "all"): void {
  if (!gc) {
    setFlagsFromString("--expose-gc");
    gc = runInNewContext("gc");
  }
  if (what === "young") gc?.({ type: "minor" });
  else gc?.();
}

/** Call it for each buffer that passes through a stream and is then dropped. */
export function churn({ length }: Uint8Array): void {
  if (length >= LARGE_BYTES) churned += length;
  if (churned < COLLECT_BYTES) return;
  churned = 0;
  collect("young");
}
