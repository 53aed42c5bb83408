// The main thread's handle on a worker thread.
import type { Worker } from "node:worker_threads";
import { startThread } from "@casebook/platform/tasks";
import type { Order } from "./batch-thread.task.ts";

/** V8 would let each thread's garbage grow to 48 MB. */
const YOUNG_GENERATION_MB = 2;

export class Thread {
  bytesWritten = 0;
  readonly #worker: Worker;
  readonly #waiting: { resolve(result: never): void; reject(error: unknown): void }[] = [];
  #failure: unknown;

  constructor(directory: string) {
    this.#worker = startThread(new URL("batch-thread.task.ts", import.meta.url), {
      workerData: directory,
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
    });
    this.#worker.on("error", (error) => this.#fail(error));
    this.#worker.on(
      "message",
      (answer: { result: never; bytesWritten: number; error?: Error; code?: string }) => {
        // An error loses its code on the way.
        if (answer.error) return this.#fail(Object.assign(answer.error, { code: answer.code }));
        this.bytesWritten = answer.bytesWritten;
        this.#waiting.shift()?.resolve(answer.result);
      },
    );
  }

  /** Orders are answered in turn. After one has failed, all do. */
  ask<Result>(order: Order<unknown>): Promise<Result> {
    return new Promise<Result>((resolve, reject) => {
      this.check();
      this.#waiting.push({ resolve, reject });
      this.#worker.postMessage(order);
    });
  }

  check(): void {
    if (this.#failure) throw this.#failure;
  }

  /** Orders that are still open are never answered. */
  async stop(): Promise<void> {
    await this.#worker.terminate();
  }

  #fail(error: unknown): void {
    this.#failure ??= error;
    for (const { reject } of this.#waiting.splice(0)) reject(error);
  }
}
