// Live delivery. Each commit is offered to this instance's streams and published to the others through Redis.
// A lost hint shows as a gap when the next arrives. In case none does, Postgres is asked every second.
import { randomUUID } from "node:crypto";
import type { Db } from "@casebook/platform/db";
import { every, type Log, type Worker } from "@casebook/platform/flow";
import type { Redis } from "@casebook/platform/redis";
import type { Signal } from "./api.ts";
import type { Cursor } from "./cursor.ts";
import type { Hint } from "./inboxes.ts";
import { rouseStragglers } from "./stragglers.ts";
import { jsonOf, type Offer, type Reader, type Source, Stream } from "./stream.ts";
import type { Sync } from "./sync.ts";

const CHECK_MS = 1000;

/** A small group's members, or those who have read a large one's log this far and still follow it. */
export type Audience = { userIds: string[] } | { version: number };

type News = { hints: Hint[] } | { signal: Extract<Signal, { type: "typing" }>; to: Audience };

const ignore = () => {};

export class Hub implements Source, Worker {
  readonly sync: Sync;
  /** Entries handed to devices, by the way they came. */
  readonly counts = { live: 0, fetched: 0 };
  readonly #db: Db;
  readonly #byUser = new Map<string, Stream[]>();
  readonly #byLog = new Map<string, Set<Stream>>();
  /** A message starts with the name of the instance that sent it, which has already dealt with it. */
  readonly #name = randomUUID();
  readonly #publish: (message: string) => Promise<unknown>;
  readonly #checker: Worker;
  readonly #subscribe: () => Promise<unknown>;

  constructor(db: Db, sync: Sync, publisher: Redis, subscriber: Redis, log: Log) {
    this.#db = db;
    this.sync = sync;
    const channel = `${publisher.options.keyPrefix}chat`; // The client prefixes keys, but not channels.
    this.#publish = (message) => publisher.publish(channel, message);
    this.#subscribe = () => subscriber.subscribe(channel).catch(ignore);
    subscriber.on("message", (_channel, message) => {
      if (!message.startsWith(this.#name)) this.#deliver(JSON.parse(message.slice(this.#name.length)));
    });
    this.#checker = every(CHECK_MS, "Checking for missed hints", log, () => this.catchUp());
  }

  /** The stream hears hints from before its first read, so nothing falls between the two. */
  open(reader: Reader, cursor: Cursor): Stream {
    const stream = new Stream(reader, cursor, this);
    this.#byUser.set(reader.userId, this.streamsOf(reader.userId).concat(stream));
    this.refollow(stream, []);
    void stream.catchUp();
    return stream;
  }

  close(stream: Stream): void {
    stream.close();
    const others = this.streamsOf(stream.reader.userId).filter((other) => other !== stream);
    if (others.length > 0) this.#byUser.set(stream.reader.userId, others);
    else this.#byUser.delete(stream.reader.userId);
    for (const id of stream.cursor.followed) this.#unfollow(stream, id);
  }

  streamsOf(userId: string): readonly Stream[] {
    return this.#byUser.get(userId) ?? [];
  }

  refollow(stream: Stream, before: string[]): void {
    for (const id of before) if (stream.cursor.versionOf(id) === undefined) this.#unfollow(stream, id);
    for (const id of stream.cursor.followed)
      this.#byLog.set(id, (this.#byLog.get(id) ?? new Set()).add(stream));
  }

  tell(news: News): void {
    this.#publish(this.#name + JSON.stringify(news)).catch(ignore);
    this.#deliver(news);
  }

  async catchUp(): Promise<void> {
    // Harmless if already subscribed. A connection that only listened would never notice a silent Redis.
    const subscribed = this.#subscribe();
    await rouseStragglers(this.#db, this.#byUser, this.#byLog);
    await subscribed;
  }

  stop(): Promise<void> {
    return this.#checker.stop();
  }

  #deliver(news: News): void {
    if ("hints" in news) return void news.hints.forEach(this.#offer, this);
    const { signal, to } = news;
    const json = JSON.stringify(signal);
    const streams =
      "userIds" in to
        ? to.userIds.flatMap((userId) => this.streamsOf(userId))
        : [...(this.#byLog.get(signal.conversationId) ?? [])].filter((stream) =>
            stream.hasRead(signal.conversationId, to.version),
          );
    for (const { reader } of streams) if (reader.userId !== signal.userId) reader.signal?.(json);
  }

  #offer(hint: Hint): void {
    let offer: Offer | undefined;
    const written = () => (offer ??= { json: jsonOf(hint.entries), ...hint });
    for (const [i, userId] of hint.inboxes.entries()) {
      for (const stream of this.streamsOf(userId)) stream.offer(written(), hint.positions[i]);
    }
    if (!hint.followed) return;
    // One who leaves can pass that entry only by its pointer, which also ends the following.
    const pointed = new Set(hint.inboxes);
    for (const stream of this.#byLog.get(hint.conversationId) ?? [])
      if (!pointed.has(stream.reader.userId)) stream.offer(written());
  }

  #unfollow(stream: Stream, id: string): void {
    const followers = this.#byLog.get(id);
    if (followers?.delete(stream) && followers.size === 0) this.#byLog.delete(id);
  }
}
