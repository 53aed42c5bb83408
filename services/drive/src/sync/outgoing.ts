// Blocks and commits on their way to the server, while the next files are read. Blocks go in batches, a few at once:
// ask which are missing, and send those. That is also how an upload resumes. Commits go in order, each after its blocks.
import { text } from "node:stream/consumers";
import { ENTRY_BYTES } from "@casebook/chunking";
import { api, type Change, MAX_BLOCK_BYTES, MAX_CHANGES, MAX_HASHES } from "../api.ts";
import { type Filled, writeFrame } from "../content.ts";
import { isRefusal } from "./remote.ts";
import type { Round } from "./round.ts";
import type { Entry } from "./state.ts";

const BATCH_BYTES = 2 * MAX_BLOCK_BYTES;
const BATCHES_AT_ONCE = 4;
/** Batches start small and double, so that the server has work from the start. */
const FIRST_BLOCKS = 100;
/** A commit leaves once its files come to this much, so that other devices get them and a crash loses little. */
const COMMIT_BYTES = 2 ** 28;

/** A change, and what to remember once it is committed. */
export interface Proposal {
  change: Change;
  known: Pick<Entry, "size" | "hash" | "executable" | "stamp">;
  /** The server loads the source's list too. */
  sourceBytes?: number;
  count(): void;
}

export class Outgoing {
  /** Whether the server has refused a change for want of room. */
  metQuota = false;
  readonly #round: Round;
  readonly #spare: Buffer[] = [];
  readonly #sending = new Set<Promise<void>>();
  #frames: Buffer | undefined;
  #end = 0;
  #maxBlocks = FIRST_BLOCKS;
  /** Where each block of the batch starts. */
  #starts = new Map<string, number>();
  /** Those of one group are never parted. */
  #groups: Proposal[][] = [];
  #proposed = 0;
  #proposedBytes = 0;
  #committing = Promise.resolve();
  #failure: { error: unknown } | undefined;

  constructor(round: Round) {
    this.#round = round;
  }

  async addBlock(block: Filled): Promise<void> {
    if (this.#starts.has(block.hash)) return;
    if (this.#end + ENTRY_BYTES + block.size > BATCH_BYTES || this.#starts.size === this.#maxBlocks)
      await this.#sendBlocks();
    this.#frames ??= this.#spare.pop() ?? Buffer.allocUnsafe(BATCH_BYTES);
    this.#starts.set(block.hash, this.#end);
    this.#end = writeFrame(this.#frames, this.#end, block);
  }

  /** These go in the same commit. Their blocks must have been added. */
  async propose(...proposals: Proposal[]): Promise<void> {
    const bytes = proposals.reduce((sum, { known, sourceBytes = 0 }) => sum + known.size + sourceBytes, 0);
    if (this.#proposed + proposals.length > MAX_CHANGES || this.#proposedBytes + bytes > COMMIT_BYTES)
      await this.#sendCommit();
    this.#groups.push(proposals);
    this.#proposed += proposals.length;
    this.#proposedBytes += bytes;
    if (this.#proposedBytes > COMMIT_BYTES) await this.#sendCommit();
  }

  /** Resolves once everything is committed. */
  async finish(): Promise<void> {
    await this.#sendCommit();
    await this.settle();
    this.#check();
  }

  /** Waits for what is in flight, whether or not it succeeds. */
  async settle(): Promise<void> {
    await Promise.all([...this.#sending, this.#committing]);
  }

  async #sendBlocks(): Promise<void> {
    const [frames, starts, end] = [this.#frames, this.#starts, this.#end];
    if (!frames) return;
    [this.#frames, this.#starts, this.#end] = [undefined, new Map(), 0];
    this.#maxBlocks = Math.min(2 * this.#maxBlocks, MAX_HASHES);
    const sending = this.#noteFailure(this.#upload(frames, starts, end)).then(() => {
      this.#sending.delete(sending);
      // After a failure, a socket may still be reading from it.
      if (!this.#failure) this.#spare.push(frames);
    });
    this.#sending.add(sending);
    if (this.#sending.size >= BATCHES_AT_ONCE) await Promise.race(this.#sending);
    this.#check();
  }

  async #upload(frames: Buffer, starts: Map<string, number>, end: number): Promise<void> {
    const { remote, namespace: params, report } = this.#round;
    const { missing } = await remote.call(api.findMissing, { params, body: { hashes: [...starts.keys()] } });
    const bounds = [...starts.values(), end];
    // The missing frames close ranks, in place.
    let length = 0;
    for (const i of missing) {
      const [from = 0, to = 0] = [bounds[i], bounds[i + 1]];
      if (from !== length) frames.copyWithin(length, from, to);
      length += to - from;
    }
    if (length > 0) await remote.exchange(api.putBlocks, { params, bytes: frames.subarray(0, length) }, text);
    report.up.moved += length - ENTRY_BYTES * missing.length;
  }

  async #sendCommit(): Promise<void> {
    const groups = this.#groups;
    [this.#groups, this.#proposed, this.#proposedBytes] = [[], 0, 0];
    if (groups.length === 0) return;
    await this.#sendBlocks();
    this.#check();
    this.#committing = this.#noteFailure(this.settle().then(() => this.#commitWhatFits(groups)));
  }

  /** A member is not told how much room the owner has left, and learns what fits only by trying. */
  async #commitWhatFits(groups: Proposal[][]): Promise<void> {
    const { namespace, report } = this.#round;
    try {
      await this.#commit(groups.flat());
    } catch (error) {
      if (!isRefusal(error, 507) || namespace.role === "owner") throw error;
      this.metQuota = true;
      if (groups.length > 1) for (const group of groups) await this.#commitWhatFits([group]);
      else
        for (const { change } of groups.flat()) report.failed.set(change.path, "the owner's quota is full");
    }
  }

  async #commit(proposals: Proposal[]): Promise<void> {
    this.#check();
    const { remote, namespace: params, state, checkpoint } = this.#round;
    const body = {
      changes: proposals.map(({ change }) => change),
      cursor: state.cursor,
      deviceId: state.deviceId,
    };
    const { versions, createdAt, cursor } = await remote.call(api.commit, { params, body });
    for (const [i, { change, known, count }] of proposals.entries()) {
      state.agree(
        { path: change.path, kind: change.kind, version: versions[i] ?? 0, createdAt, ...known },
        known.stamp,
      );
      count();
    }
    // The new cursor names this commit, so a server that loses it will be found out.
    state.cursor = cursor;
    checkpoint();
  }

  #noteFailure(work: Promise<void>): Promise<void> {
    return work.catch((error) => {
      this.#failure ??= { error };
    });
  }

  #check(): void {
    if (this.#failure) throw this.#failure.error;
  }
}
