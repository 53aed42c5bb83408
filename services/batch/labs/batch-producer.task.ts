// A producer of the ring-buffer lab. It says that it is ready, and on a word from its parent sends its records.
import { parentPort as port, workerData } from "node:worker_threads";
import { senderOf } from "./channels.ts";

const { kind, buffer, records } = workerData;
port?.once("message", () => {
  const send = port && senderOf(kind, buffer, port);
  for (let number = 1; number <= records; number++) send?.(number);
});
port?.postMessage("ready");
