// The memory of the client and of the server, while a file far larger than either is sent, edited and fetched.
import { randomUUID } from "node:crypto";
import { appendFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { atMost, type Experiment } from "@casebook/platform/lab";
import { residentMb } from "../processes.ts";
import { assertSame, driveRig } from "./casebook.ts";
import { writeRandom } from "./files.ts";

const SAMPLE_MS = 100;

export const memory: Experiment = async (setup) => {
  const megabytes = setup.quick ? 10 : 5000;
  const { sync, server } = await driveRig(setup);
  const [here, there] = [join(setup.scratch.directory, "here"), join(setup.scratch.directory, "there")];
  await writeRandom(join(here, "file"), megabytes);
  const highest = { "client MB": 0, "server MB": 0 };
  let namespace = "";

  async function watched(directory: string) {
    const peaks = { "client MB": 0, "server MB": 0 };
    let client = {};
    const running = sync(directory, namespace, (child) => (client = child));
    do {
      // The client may have just ended.
      peaks["client MB"] = Math.max(peaks["client MB"], await residentMb(client).catch(() => 0));
      peaks["server MB"] = Math.max(peaks["server MB"], await residentMb(server));
    } while (!(await Promise.race([running, sleep(SAMPLE_MS)])));
    for (const side of ["client MB", "server MB"] as const)
      highest[side] = Math.max(highest[side], peaks[side]);
    return peaks;
  }

  return {
    method: `A random file of ${megabytes.toLocaleString("en-US")} MB is sent to a new namespace, sent again with a line appended, and fetched into an empty folder, which is then compared. Peak resident memory, sampled every ${SAMPLE_MS} ms. One server runs throughout, and the claims take the highest of any round.`,
    arms: {
      send() {
        namespace = randomUUID();
        return watched(here);
      },
      async edit() {
        await appendFile(join(here, "file"), "One more line\n");
        return watched(here);
      },
      async fetch() {
        const peaks = await watched(there);
        await assertSame(here, there);
        await rm(there, { recursive: true });
        return peaks;
      },
    },
    claims: () =>
      Object.entries(highest).map(([side, peak]) => atMost("timing", `Highest ${side}`, peak, 250)),
  };
};
