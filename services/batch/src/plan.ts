// How a budget is spent. What Node needs in order to run at all is set aside first, and the rest is one block of memory,
// which every table, sorter and buffer is cut from. Nothing else grows with the input, so the budget is a cap.
import { availableParallelism } from "node:os";

export const MB = 2 ** 20;
export const MIN_BUDGET_BYTES = 10 * MB;
/** Offsets into the block are signed 32-bit numbers. */
const MAX_BLOCK_BYTES = 2040 * MB;
/** For compiled code, the compiler, and garbage that has yet to be collected. */
const RESERVED_BYTES = 7.5 * MB;
/** A thread is a whole V8 of its own. */
const THREAD_BYTES = 12 * MB;
const BUDGET_PER_THREAD_BYTES = 64 * MB;
const MAX_IN_MEMORY_BYTES = 16 * MB;
const BYTES_PER_PARTITION = 4 * MB;

export const SHORT_LINE_BYTES = 64 * 1024;
export const SLOTS_PER_THREAD = 8;

export interface Plan {
  /** With one, there are no worker threads. */
  threads: number;
  memoryBytes: number;
  /** How much garbage may lie about. */
  slackBytes: number;
  maxLineBytes: number;
  /** A power of two. */
  partitions: number;
  /** Whether the input is so small that even its "files" are kept in memory. */
  isInMemory: boolean;
}

/** Every buffer must hold a line. */
export const lineLimitFor = (budgetBytes: number) => (budgetBytes >= 128 * MB ? MB : SHORT_LINE_BYTES);

const powerOfTwo = (atLeast: number) => 2 ** Math.ceil(Math.log2(Math.max(1, atLeast)));

/** `inputBytes` is infinite if it is not known. */
export function planFor(budgetBytes: number, inputBytes: number, cores = availableParallelism()): Plan {
  const maxLineBytes = lineLimitFor(budgetBytes);
  const isInMemory = inputBytes <= Math.min(budgetBytes / 64, MAX_IN_MEMORY_BYTES);
  const usable = Math.min(budgetBytes, MAX_BLOCK_BYTES);
  const threads = isInMemory ? 1 : Math.max(1, Math.min(cores, Math.floor(usable / BUDGET_PER_THREAD_BYTES)));

  const forThreads = threads > 1 ? threads * (THREAD_BYTES + SLOTS_PER_THREAD * maxLineBytes) : 0;
  const left = 0.92 * (budgetBytes - RESERVED_BYTES - forThreads);
  const memoryBytes = Math.floor(Math.min(left, MAX_BLOCK_BYTES) / 8) * 8;

  // A partition should fit in the processor's cache, as long as each can have a buffer that is worth writing.
  const most = Math.min(1024, powerOfTwo(memoryBytes / threads / (64 * 1024)));
  const wanted = inputBytes / Math.min(BYTES_PER_PARTITION, memoryBytes / threads / 4);
  const partitions = Math.min(
    most,
    powerOfTwo(Number.isFinite(wanted) ? Math.max(wanted, 4 * threads) : 256),
  );
  const slackBytes = Math.max(MB / 2, budgetBytes / 128);
  return {
    threads,
    memoryBytes,
    slackBytes,
    maxLineBytes,
    partitions: isInMemory ? 1 : partitions,
    isInMemory,
  };
}
