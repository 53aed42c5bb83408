// Three ways for threads to hand records to another. A record is 64 bytes, whose first word is its number.
import type { MessagePort } from "node:worker_threads";
import { SharedRing, wordsOf } from "@casebook/external";

const RECORD_WORDS = 16;
const SLOTS = 1024;

export type Kind = "ring" | "lock" | "postMessage";

export const bufferFor = (kind: Kind) =>
  kind === "ring"
    ? SharedRing.create(SLOTS, 4 * RECORD_WORDS).buffer
    : new SharedArrayBuffer(4 * RECORD_WORDS * (1 + SLOTS));

function write(words: Int32Array, at: number, number: number): void {
  for (let i = 0; i < RECORD_WORDS; i++) words[at + i] = number;
}

/** Returns NaN for a record that was read before it was whole. */
export const read = (words: Int32Array, at: number) =>
  words[at] === words[at + RECORD_WORDS - 1] ? (words[at] ?? 0) : Number.NaN;

function throughRing(buffer: SharedArrayBuffer) {
  const ring = new SharedRing(buffer);
  const slots = Array.from({ length: SLOTS }, (_, ticket) => wordsOf(ring.slot(ticket)));
  const slotOf = (ticket: number) => slots[ticket & (SLOTS - 1)] ?? new Int32Array();
  return {
    send(number: number) {
      const ticket = ring.claim();
      ring.awaitFree(ticket);
      write(slotOf(ticket), 0, number);
      ring.publish(ticket);
    },
    receive() {
      const ticket = ring.take();
      ring.awaitFull(ticket);
      const number = read(slotOf(ticket), 0);
      ring.release(ticket);
      return number;
    },
  };
}

const [LOCK, SENT, RECEIVED] = [0, 1, 2];
const [FREE, HELD, WANTED] = [0, 1, 2];

/** The usual bounded queue: one lock, which makes a system call only when two threads meet, held while writing. */
function underLock(buffer: SharedArrayBuffer) {
  const words = new Int32Array(buffer);
  function lock() {
    if (Atomics.compareExchange(words, LOCK, FREE, HELD) === FREE) return;
    while (Atomics.exchange(words, LOCK, WANTED) !== FREE) Atomics.wait(words, LOCK, WANTED);
  }
  function unlock() {
    if (Atomics.exchange(words, LOCK, FREE) === WANTED) Atomics.notify(words, LOCK, 1);
  }
  const length = () => Atomics.load(words, SENT) - Atomics.load(words, RECEIVED);
  /** Takes the lock once the length is not `blocked`. Returns where the next record of the `own` counter is. */
  function enter(own: number, other: number, blocked: number): number {
    for (lock(); length() === blocked; lock()) {
      const seen = Atomics.load(words, other);
      unlock();
      Atomics.wait(words, other, seen);
    }
    return RECORD_WORDS * (1 + (Atomics.load(words, own) % SLOTS));
  }
  function leave(own: number, othersBlockedAt: number) {
    const wakes = length() === othersBlockedAt;
    Atomics.add(words, own, 1);
    unlock();
    if (wakes) Atomics.notify(words, own);
  }
  return {
    send(number: number) {
      write(words, enter(SENT, RECEIVED, SLOTS), number);
      leave(SENT, 0);
    },
    receive() {
      const number = read(words, enter(RECEIVED, SENT, 0));
      leave(RECEIVED, SLOTS);
      return number;
    },
  };
}

export const SHARED = { ring: throughRing, lock: underLock };

export function senderOf(kind: Kind, buffer: SharedArrayBuffer, port: MessagePort): (number: number) => void {
  if (kind !== "postMessage") return SHARED[kind](buffer).send;
  const record = new Int32Array(RECORD_WORDS);
  return (number) => {
    write(record, 0, number);
    port.postMessage(record);
  };
}
