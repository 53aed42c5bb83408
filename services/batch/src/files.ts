// Reading and writing what may be a file, a pipe or a terminal, and what to say when that fails.
import { read, write } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { getSystemErrorMap, promisify } from "node:util";
import { Fixable } from "@casebook/platform/flow/fixable";

/** npm runs scripts in the checkout, and says in INIT_CWD where the person really is. */
export const pathOf = (name: string) => resolve(process.env.INIT_CWD ?? "", name);

export const codeOf = (error: unknown) =>
  error instanceof Error && "code" in error ? error.code : undefined;

/** Turns a system error into a sentence. Any other error is a bug, and is left as it is. */
export function explained(doing: string, error: unknown, advice = ""): unknown {
  const [, reason] = [...getSystemErrorMap().values()].find(([code]) => code === codeOf(error)) ?? [];
  return reason ? new Fixable(`Cannot ${doing}: ${reason}.${advice}`, { cause: error }) : error;
}

/** Whoever shares a pipe can have made it refuse to block. */
async function patiently<T>(attempt: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
      await sleep(1);
    }
  }
}

const [readSome, writeSome] = [promisify(read), promisify(write)];

export const readInto = async (fd: number, into: Uint8Array) =>
  (await patiently(() => readSome(fd, into, 0, into.length, null))).bytesRead;

export async function writeAll(fd: number, bytes: Uint8Array): Promise<void> {
  for (let at = 0; at < bytes.length; ) at += (await patiently(() => writeSome(fd, bytes, at))).bytesWritten;
}

export function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
