// Starts several k6 scripts at the same moment. Each takes its own time to load, so all are held until the last has.
import { type Defer, Fixable, until } from "@casebook/platform/flow";
import { freePort } from "@casebook/platform/servers";
import { z } from "zod";
import type { Traffic } from "../traffic.ts";

/** k6's own numbers: the status of a test that waits to begin, and the exit code for a missed threshold. */
const HELD = 4;
const THRESHOLD_MISSED = 99;

const held = z.object({ data: z.object({ attributes: z.object({ status: z.literal(HELD) }) }) });
const BEGIN = JSON.stringify({ data: { type: "status", id: "default", attributes: { paused: false } } });

export async function startTogether(
  k6: string,
  runs: { name: string; traffic: Traffic }[],
  env: Record<string, string>,
  defer: Defer,
) {
  const scripts = [];
  for (const { name, traffic } of runs) {
    const address = `127.0.0.1:${await freePort()}`;
    const script = traffic.send(k6, address, env);
    defer(() => script.kill());
    // Thresholds are for a day without faults.
    const ended = script.then(({ exitCode, stderr }) => {
      if (exitCode !== 0 && exitCode !== THRESHOLD_MISSED)
        throw new Fixable(`The load of ${name} failed: ${stderr}`);
    });
    ended.catch(() => {});
    scripts.push({ status: `http://${address}/v1/status`, ended });
  }

  const ended = Promise.all(scripts.map((script) => script.ended));
  const isHeld = (url: string) =>
    fetch(url).then(
      async (response) => held.safeParse(await response.json()).success,
      () => false,
    );
  await Promise.race([
    ended,
    Promise.all(scripts.map(({ status }) => until("k6 to load", () => isHeld(status), 120_000))),
  ]);
  await Promise.all(scripts.map(({ status }) => fetch(status, { method: "PATCH", body: BEGIN })));
  return { ended };
}
