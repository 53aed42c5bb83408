import { expect, test } from "vitest";
import { runTask } from "./index.ts";

const run = (act, signal) => runTask(new URL("example.task.ts", import.meta.url), { act }, signal);

test("a task runs in another process, and its result comes back", async () => {
  const { pid } = await run("answer");
  expect(pid).toBeGreaterThan(0);
  expect(pid).not.toBe(process.pid);
});

test("a failure comes back as its root cause only", async () => {
  const { message } = await run("throw").catch((error) => error);
  expect(message).toContain("The disk is full");
  expect(message).not.toContain("someone's data");
});

test("a task that is killed, or called off, fails", async () => {
  await expect(run("die")).rejects.toThrow("ended with SIGKILL");
  await expect(run("hang", AbortSignal.timeout(50))).rejects.toThrow("aborted");
});
