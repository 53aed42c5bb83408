// A worker thread. It answers one order at a time, and imports little, as each thread pays for that again.
import { parentPort, workerData } from "node:worker_threads";
import { SharedRing } from "@casebook/external";
import { DirectoryDisk } from "@casebook/platform/disk";
import { workOn } from "./blocks.ts";
import { codeOf } from "./files.ts";
import type { Format } from "./lines.ts";
import { type Desk, deskAt, type Seating } from "./stage.ts";
import { MAPPERS, REDUCERS } from "./stages.ts";

export interface Order<Params = never> {
  stage: number;
  params: Params;
  seating: Seating;
  /** For a mapper. */
  scan?: { ring: SharedArrayBuffer; format: Format };
}

const disk = new DirectoryDisk(workerData);

function carryOut(desk: Desk, { stage, params, scan }: Order): unknown {
  if (!scan) return REDUCERS[stage]?.(desk, params);
  const mapper = MAPPERS[stage]?.(desk, params);
  const ring = new SharedRing(scan.ring);
  for (let more = true; mapper && more; mapper.betweenBlocks?.()) {
    desk.block = ring.take();
    ring.awaitFull(desk.block);
    more = workOn(ring.slot(desk.block), scan.format, mapper.visit);
    ring.release(desk.block);
  }
  return mapper?.finish();
}

parentPort?.on("message", (order: Order) => {
  try {
    const result = carryOut(deskAt(order.seating, disk), order);
    parentPort?.postMessage({ result, bytesWritten: disk.bytesWritten });
  } catch (error) {
    parentPort?.postMessage({ error, code: codeOf(error) });
  }
});
