// The task that the tests run.
import { z } from "zod";
import { serveTask } from "./index.ts";

await serveTask(z.object({ act: z.enum(["answer", "throw", "die", "hang"]) }), async ({ act }) => {
  if (act === "throw")
    throw new Error("A wrapper with someone's data", { cause: new Error("The disk is full") });
  if (act === "die") process.kill(process.pid, "SIGKILL");
  if (act === "hang") await new Promise(() => {});
  return { pid: process.pid };
});
