// Requests and replies, on top of messages that may be lost. Silence says nothing of what the other side did.
import { channel, type Host, sleep } from "./host.ts";

/** The call was not answered, or was answered with a fault. */
export class Unanswered extends Error {
  /** If not, it is safe to ask someone else. */
  readonly mayHaveRun: boolean;

  constructor(message: string, mayHaveRun = true) {
    super(message);
    this.mayHaveRun = mayHaveRun;
  }
}

/** For a `catch`: the network may fail, but anything else is a fault. */
export function ifUnanswered(error: unknown): undefined {
  if (!(error instanceof Unanswered)) throw error;
}

type Packet<Input, Output> =
  { id: number; ask: Input } | { id: number; answer: Output } | { id: number; fault: string };

interface Call<Output> {
  to: string;
  resolve(output: Output): void;
  reject(error: Unanswered): void;
  cancel(): void;
}

/**
 * Serves `handle` on this host, and returns the way to call it on any. A repeated request is handled again. Neither
 * input nor output may be undefined.
 */
export function procedure<Input, Output>(
  host: Host,
  name: string,
  usualTimeoutMs: number,
  handle: (input: Input, from: string) => Output | Promise<Output>,
) {
  const calls = new Map<number, Call<Output>>();
  // From a random start, so that a late answer to this node's last life fits no call of this one.
  let lastId = Math.floor(host.random() * 2 ** 30);

  async function serve(from: string, id: number, input: Input) {
    try {
      send(from, { id, answer: await handle(input, from) });
    } catch (error) {
      if (!(error instanceof Unanswered)) host.report(error);
      send(from, { id, fault: `${host.name} could not answer` });
    }
  }

  const send = channel<Packet<Input, Output>>(host, name, (from, packet) => {
    if ("ask" in packet) return void serve(from, packet.id, packet.ask);
    const call = calls.get(packet.id);
    if (call?.to !== from) return;
    calls.delete(packet.id);
    call.cancel();
    "answer" in packet ? call.resolve(packet.answer) : call.reject(new Unanswered(packet.fault));
  });

  const callSelf = async (input: Input) => handle(input, host.name);

  return (to: string, input: Input, timeoutMs = usualTimeoutMs): Promise<Output> => {
    if (to === host.name) return callSelf(input);
    return new Promise((resolve, reject) => {
      const id = ++lastId;
      if (!send(to, { id, ask: input })) return reject(new Unanswered(`${to} cannot be reached`, false));
      const cancel = host.after(timeoutMs, () => {
        calls.delete(id);
        reject(new Unanswered(`${to} did not answer`));
      });
      calls.set(id, { to, resolve, reject, cancel });
    });
  };
}

/** Runs `task` for as long as the host lives, with a rest before each run. */
export async function forever(host: Host, restMs: number, task: () => unknown): Promise<never> {
  for (;;) {
    await sleep(host, restMs);
    try {
      await task();
    } catch (error) {
      if (!(error instanceof Unanswered)) host.report(error);
    }
  }
}
