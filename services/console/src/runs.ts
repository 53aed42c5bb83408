// The reader's last run of each lab and benchmark. The `casebook` command leaves it in the console's blobs, so it
// needs no running stack.
import { json } from "node:stream/consumers";
import type { Blobs } from "@casebook/platform/blobs";
import { type Figures, type Run, run } from "./api.ts";

const keyOf = (experiment: string) => `runs/v1/${experiment}`;

export class Runs {
  readonly #blobs: Blobs;

  constructor(blobs: Blobs) {
    this.#blobs = blobs;
  }

  async keep(experiment: string, figures: Figures, quick: boolean): Promise<void> {
    const kept: Run = { ...figures, quick, at: new Date().toISOString() };
    await this.#blobs.put(keyOf(experiment), Buffer.from(JSON.stringify(kept)));
  }

  /** A run that measured something as infinite, which JSON cannot hold, counts as none. */
  async last(experiment: string): Promise<Run | null> {
    const stream = await this.#blobs.read(keyOf(experiment));
    return (stream && run.safeParse(await json(stream)).data) ?? null;
  }
}
