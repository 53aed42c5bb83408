// What a folder remembers, in `.casebook/`: for each path the version that it and the server last agreed on, and
// the server's newer versions that are not on disk yet. It is written only after what it records has happened, so
// a crash leaves it behind the truth, which costs some work and no content.
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BlockList } from "@casebook/chunking";
import { Fixable } from "@casebook/platform/flow";
import { z } from "zod";
import { hashOfList } from "../content.ts";
import { STATE_FOLDER } from "../path-rules.ts";
import { codeOf } from "./report.ts";

const entry = z.object({
  path: z.string(),
  version: z.number(),
  kind: z.enum(["file", "folder", "deleted"]),
  size: z.number(),
  hash: z.string(),
  executable: z.boolean(),
  createdAt: z.string(),
  modifiedAt: z.string().optional(),
  /** While the file on disk has this stamp, it has this hash. */
  stamp: z.string().optional(),
});
export type Entry = z.infer<typeof entry>;

const saved = z.object({
  format: z.literal(1),
  deviceId: z.uuid(),
  namespaceId: z.string(),
  cursor: z.string().optional(),
  base: z.array(entry),
  news: z.array(entry),
});

const keyed = <Item extends { path: string }>(items: Item[]) =>
  new Map(items.map((item) => [item.path, item]));

export class State {
  readonly deviceId: string;
  /** Empty until the folder is linked to one. */
  namespaceId: string;
  cursor: string | undefined;
  readonly base: Map<string, Entry>;
  readonly news: Map<string, Entry>;
  readonly #file: string;
  readonly #lists: string;
  #savedCursor: string | undefined;
  #changed = false;

  constructor(root: string) {
    this.#file = join(root, STATE_FOLDER, "state.json");
    this.#lists = join(root, STATE_FOLDER, "lists");
    const state = this.#read();
    this.deviceId = state?.deviceId ?? randomUUID();
    this.namespaceId = state?.namespaceId ?? "";
    this.cursor = this.#savedCursor = state?.cursor;
    this.base = keyed(state?.base ?? []);
    this.news = keyed(state?.news ?? []);
    mkdirSync(this.#lists, { recursive: true });
  }

  /** With nothing agreed on, nothing can look deleted: both sides keep all that they have. */
  link(namespaceId: string): void {
    this.namespaceId = namespaceId;
    this.cursor = undefined;
    this.base.clear();
    this.news.clear();
    this.#changed = true;
  }

  /** From now on, whatever differs from this version on disk is a change that was made here. */
  agree({ path, version, kind, size, hash, executable, createdAt }: Entry, stamp?: string): void {
    this.news.delete(path);
    if (kind === "deleted") this.base.delete(path);
    else this.base.set(path, { path, version, kind, size, hash, executable, createdAt, stamp });
    this.#changed = true;
  }

  /** Has a version fetched as if its path were new here. */
  refetch(wanted: Entry): void {
    this.base.delete(wanted.path);
    this.news.set(wanted.path, { ...wanted, stamp: undefined });
    this.#changed = true;
  }

  /** The lists are a cache: without one, an edit moves more bytes. A file of one block has nothing to reuse. */
  keepList(list: BlockList): void {
    if (list.length > 1) writeFileSync(join(this.#lists, hashOfList(list)), list.packed);
  }

  listOf(hash: string): BlockList | undefined {
    try {
      const list = new BlockList(readFileSync(join(this.#lists, hash)));
      return hashOfList(list) === hash ? list : undefined;
    } catch {
      return undefined;
    }
  }

  /** Returns whether there was anything to save. */
  save(): boolean {
    if (!this.#changed && this.cursor === this.#savedCursor) return false;
    const { deviceId, namespaceId, cursor } = this;
    const [base, news] = [[...this.base.values()], [...this.news.values()]];
    const state: z.infer<typeof saved> = { format: 1, deviceId, namespaceId, cursor, base, news };
    writeFileSync(`${this.#file}.new`, JSON.stringify(state), { mode: 0o600, flush: true });
    renameSync(`${this.#file}.new`, this.#file);
    this.#changed = false;
    this.#savedCursor = cursor;
    return true;
  }

  dropUnusedLists(): void {
    const used = new Set([...this.base.values()].map(({ hash }) => hash));
    for (const hash of readdirSync(this.#lists)) if (!used.has(hash)) rmSync(join(this.#lists, hash));
  }

  #read() {
    try {
      return saved.parse(JSON.parse(readFileSync(this.#file, "utf8")));
    } catch (cause) {
      if (codeOf(cause) === "ENOENT") return undefined;
      if (codeOf(cause)) throw cause;
      throw new Fixable(
        `${this.#file} is damaged or from a later Casebook: upgrade, or delete it, which loses no file.`,
        { cause },
      );
    }
  }
}
