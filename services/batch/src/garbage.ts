// V8 collects garbage when it suits V8, which on a large machine is after tens of megabytes. That would be most of a
// small budget. So the main thread looks at its heap between blocks, and collects as soon as there is a little.
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { collect } from "@casebook/platform/flow";

const inUse = () => {
  const { used_heap_size, external_memory } = getHeapStatistics();
  return used_heap_size + external_memory;
};

/** Returns the function to call now and then. Garbage then stays within about twice `slackBytes`. */
export function limitGarbage(slackBytes: number): () => void {
  setFlagsFromString("--semi-space-growth-factor=1");
  let afterYoung = inUse();
  let afterFull = afterYoung;
  return () => {
    if (inUse() < afterYoung + slackBytes) return;
    collect("young");
    afterYoung = inUse();
    afterFull = Math.min(afterFull, afterYoung);
    if (afterYoung < afterFull + 2 * slackBytes) return;
    collect("all");
    afterYoung = afterFull = inUse();
  };
}
