// Every change that sync makes to the folder. A file is replaced in one step, from a draft that is already on disk,
// and only if it is still as the scan found it; what goes is kept in the trash. Nothing is written through a link.
import { randomUUID } from "node:crypto";
import {
  chmodSync,
  closeSync,
  existsSync,
  fsyncSync,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  unlinkSync,
} from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { STATE_FOLDER } from "../path-rules.ts";
import { LITTER } from "./ignored.ts";
import { codeOf, type Report } from "./report.ts";
import { type Found, isSameFile, stampOf } from "./scan.ts";

const TRASH_DAYS = 30;
const MAX_NAME_BYTES = 255;

/** The folder is no longer as it was scanned. The path is left for the next round. */
export class Moved extends Error {}

/** Something has a name that the scan found free. */
export class Taken extends Error {}

const statsOf = (file: string) => lstatSync(file, { throwIfNoEntry: false });
const binAt = (ms: number) => new Date(ms).toISOString().replaceAll(":", "");

/** With the bit for whoever may read it, or for no one. */
const modeWith = (mode: number, executable: boolean) =>
  executable ? (mode & 0o777) | 0o100 | ((mode & 0o444) >> 2) : mode & 0o666;

export class Disk {
  readonly #root: string;
  readonly #device: string;
  readonly #report: Report;
  readonly #drafts: string;
  readonly #bin: string;
  readonly #touched = new Set<string>();

  /** For one round. It clears away old drafts, and what has been in the trash long enough. */
  constructor(root: string, device: string, report: Report) {
    this.#root = root;
    this.#device = device;
    this.#report = report;
    this.#drafts = join(root, STATE_FOLDER, "drafts");
    const trash = join(root, STATE_FOLDER, "trash");
    this.#bin = join(trash, `${binAt(Date.now())}-${randomUUID().slice(0, 4)}`);
    for (const folder of [this.#drafts, trash]) mkdirSync(folder, { recursive: true });
    for (const name of readdirSync(this.#drafts)) rmSync(join(this.#drafts, name));
    const expired = binAt(Date.now() - TRASH_DAYS * 86_400_000);
    for (const name of readdirSync(trash))
      if (/^\d{4}-/.test(name) && name < expired) rmSync(join(trash, name), { recursive: true });
  }

  newDraft(): string {
    return join(this.#drafts, randomUUID());
  }

  /** Throws if a file could not be given this name, so that it is not fetched in vain at every sync. */
  checkFree(path: string): void {
    if (statsOf(join(this.#root, path))) throw new Taken();
  }

  makeFolder(path: string): void {
    mkdirSync(this.#reach(path));
  }

  /** Puts a draft where there is nothing, or in the place of `old`. Returns the new file's stamp. */
  place(draft: string, path: string, executable: boolean, old?: Found): string {
    const file = this.#reach(path);
    const drafted = lstatSync(draft);
    // A file that was private stays so.
    const mode = modeWith((old ? this.#unchanged(file, old) : drafted).mode, executable);
    if (mode !== (drafted.mode & 0o777)) chmodSync(draft, mode);

    if (old) {
      const trashed = this.#binFor(path);
      const isLinked = tryLink(file, trashed);
      if (!isLinked) renameSync(file, trashed);
      else if (!isSameFile(lstatSync(file), old.stamp)) throw new Moved();
      renameSync(draft, file);
      // A write between the look and the rename went to what is now in the trash.
      if (!isSameFile(lstatSync(trashed), old.stamp)) this.setAside(path, trashed);
    } else if (tryLink(draft, file)) unlinkSync(draft);
    else renameSync(draft, file);

    const placed = lstatSync(file);
    return isSameFile(placed, stampOf(drafted)) ? stampOf(placed) : "";
  }

  /** Returns where the file now is. */
  trash(old: Found): string {
    const file = this.#reach(old.path);
    this.#unchanged(file, old);
    const trashed = this.#binFor(old.path);
    renameSync(file, trashed);
    if (isSameFile(lstatSync(trashed), old.stamp)) return trashed;
    this.setAside(old.path, trashed);
    throw new Moved();
  }

  /** Returns false, and leaves it, if anything but litter is in it. */
  removeFolder(path: string): boolean {
    const folder = this.#reach(path);
    if (!lstatSync(folder).isDirectory()) throw new Moved();
    const names = readdirSync(folder);
    if (!names.every((name) => LITTER.has(name))) return false;
    for (const name of names) renameSync(join(folder, name), this.#binFor(`${path}/${name}`));
    rmdirSync(folder);
    return true;
  }

  /** Returns the file's new stamp. */
  setExecutable(old: Found, executable: boolean): string {
    const file = this.#reach(old.path);
    chmodSync(file, modeWith(this.#unchanged(file, old).mode, executable));
    const stats = lstatSync(file);
    return isSameFile(stats, old.stamp) ? stampOf(stats) : "";
  }

  /** Renames what is at a path, or `from`, to a conflict copy: "plan (conflict from laptop 2030-01-31).md". */
  setAside(path: string, from = this.#reach(path)): void {
    const extension = lstatSync(from).isFile() && extname(path).length <= 16 ? extname(path) : "";
    const stem = [...basename(path, extension)];
    for (let copy = 1; ; copy++) {
      const day = new Date().toISOString().slice(0, 10);
      const suffix = ` (conflict from ${this.#device} ${day}${copy > 1 ? ` ${copy}` : ""})${extension}`;
      while (Buffer.byteLength(stem.join("") + suffix) > MAX_NAME_BYTES) stem.pop();
      const aside = join(dirname(path), stem.join("") + suffix);
      if (statsOf(this.#reach(aside))) continue;
      renameSync(from, this.#reach(aside));
      return void this.#report.conflicts.push(aside);
    }
  }

  /** Call it before saving the state, or after a power cut a file that never landed would look deleted. */
  flush(): void {
    for (const folder of this.#touched) {
      if (!existsSync(folder)) continue;
      const descriptor = openSync(folder, "r");
      try {
        fsyncSync(descriptor);
      } finally {
        closeSync(descriptor);
      }
    }
    this.#touched.clear();
  }

  /** Where a path is, so long as every folder above it is a real one, of exactly that name. */
  #reach(path: string): string {
    const file = join(this.#root, path);
    if (realpathSync.native(dirname(file)) !== dirname(file)) throw new Moved();
    this.#touched.add(dirname(file));
    return file;
  }

  #unchanged(file: string, { stamp }: Found) {
    const stats = statsOf(file);
    if (!stats || stampOf(stats) !== stamp) throw new Moved();
    return stats;
  }

  #binFor(path: string): string {
    const trashed = join(this.#bin, path);
    mkdirSync(dirname(trashed), { recursive: true });
    return trashed;
  }
}

/** Unlike a rename, a link fails if the name is taken. False where there are no links, as on exFAT. */
function tryLink(from: string, to: string): boolean {
  try {
    linkSync(from, to);
    return true;
  } catch (error) {
    if (!["EPERM", "ENOTSUP", "ENOSYS"].includes(codeOf(error) ?? "")) throw error;
    if (statsOf(to)) throw new Taken();
    return false;
  }
}
