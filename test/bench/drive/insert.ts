// The bytes that cross the wire when 100 are inserted into a large file, against rsync's.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { atMost, type Experiment, quantile, seededRandom } from "@casebook/platform/lab";
import { execa } from "execa";
import { assertSame, driveRig } from "./casebook.ts";
import { writeRandom } from "./files.ts";
import { RSYNC } from "./programs.ts";

const ROUNDS = 3;

export const insert: Experiment = async (setup) => {
  const [megabytes, positions] = setup.quick ? [128, ROUNDS] : [256, 20];
  const rsync = await setup.scratch.find(RSYNC);
  const { sync } = await driveRig(setup);
  const at = (name: string) => join(setup.scratch.directory, name);
  const moved: Record<string, number[]> = {};

  /** `send` returns the bytes that it moved. `copy` returns a folder with what the receiver has. */
  async function arm(name: string, send: () => Promise<number>, copy: () => Promise<string>) {
    const file = join(at(name), "file");
    await writeRandom(file, megabytes);
    await send();
    const all: number[] = [];
    moved[name] = all;
    const random = seededRandom(1);
    let round = 0;
    return async () => {
      const from = all.length;
      for (round++; all.length < (round * positions) / ROUNDS; ) {
        const bytes = await readFile(file);
        const place = Math.floor(random() * bytes.length);
        const added = Buffer.from(Array.from({ length: 100 }, () => 256 * random()));
        await writeFile(file, [bytes.subarray(0, place), added, bytes.subarray(place)]);
        all.push(await send());
      }
      if (round === ROUNDS) await assertSame(at(name), await copy());
      return { KB: quantile(all.slice(from), 0.5) / 1000 };
    };
  }

  async function withCasebook() {
    const { sent, received } = await sync(at("Casebook"), "home");
    return sent + received;
  }
  async function withRsync() {
    // Between two local folders rsync would copy whole files. This has it do what it does over a network.
    const flags = ["--archive", "--no-whole-file", "--stats", "--no-human-readable"];
    const { stdout } = await execa(rsync, [...flags, `${at("rsync")}/`, at("rsync copy")]);
    const [sent, received] = ["sent", "received"].map((way) =>
      new RegExp(`Total bytes ${way}: (\\d+)`).exec(stdout),
    );
    return Number(sent?.[1]) + Number(received?.[1]);
  }
  const medianOf = (name: string) => quantile(moved[name] ?? [], 0.5) / 1000;

  return {
    method: `100 bytes are inserted into a random file of ${megabytes} MB, at the same ${positions} random places for both, a third of them in each round; the claim takes the median of all. Both directions count: for Casebook at the command's sockets, with HTTP, and for rsync as it reports them, without SSH.`,
    arms: {
      Casebook: await arm("Casebook", withCasebook, () => sync(at("copy"), "home").then(() => at("copy"))),
      rsync: await arm("rsync", withRsync, async () => at("rsync copy")),
    },
    // rsync's bytes shrink with the file and a block does not, so a quick run only has to stay below them.
    claims: () => [
      atMost(
        "count",
        "Share of rsync's bytes",
        medianOf("Casebook") / medianOf("rsync"),
        setup.quick ? 1 : 0.5,
      ),
    ],
  };
};
