// The world as one node of a protocol sees it. A real process is one such world and the simulator is another, so the
// code that is simulated is the code that runs.

export interface Receiver<Message> {
  receive(from: string, message: Message): void;
}

export interface Host {
  readonly name: string;
  /** The wall clock, which may be wrong and may jump. */
  nowMs(): number;
  random(): number;
  /** Returns the way to cancel it. After 0 ms means once the work in hand is done. */
  after(ms: number, run: () => void): () => void;
  /**
   * A message must survive JSON, and is never changed afterwards. It may be lost, delayed, repeated or overtaken.
   * False means that it was surely not sent.
   */
  send(to: string, channel: string, message: unknown): boolean;
  listen(channel: string, receiver: Receiver<unknown>): void;
  /** Reports a fault that has no caller to be thrown to. */
  report(error: unknown): void;
}

/** Returns the way to send on the channel. */
export function channel<Message>(host: Host, name: string, receive: Receiver<Message>["receive"]) {
  const receiver: Receiver<Message> = { receive };
  host.listen(name, receiver);
  return (to: string, message: Message) => host.send(to, name, message);
}

export const sleep = (host: Pick<Host, "after">, ms: number) =>
  new Promise<void>((wake) => host.after(ms, wake));

export function shuffled<Item>(items: readonly Item[], random: () => number): Item[] {
  const keyed = items.map((item) => ({ item, key: random() }));
  return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
}
