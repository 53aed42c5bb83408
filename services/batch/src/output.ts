// Where the answer goes. A file is written under another name and renamed once it is whole, so it is never seen half
// written, and may be one of the inputs.
import {
  closeSync,
  fchmodSync,
  fsyncSync,
  openSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { copy, viewOf } from "@casebook/external";
import { explained, isAlive, pathOf, writeAll } from "./files.ts";

const STANDARD_OUTPUT = 1;
/** What a caller may add after a line that filled the buffer, or before it, such as a count. */
const SLACK_BYTES = 64;

/** Add to it, and await `flush` whenever it `isFull`. One buffer is filled while the other is being written. */
export class Output {
  readonly #name: string;
  readonly #fd: number;
  readonly #draft: { path: string; target: string } | undefined;
  readonly #fullBytes: number;
  #buffer: Buffer;
  #spare: Buffer;
  #view: DataView;
  #held = 0;
  #writing = Promise.resolve();
  #isOpen = true;

  /** Without a file, it is standard output. */
  constructor(file: string | undefined, maxLineBytes: number) {
    this.#name = file ?? "standard output";
    this.#fullBytes = Math.max(maxLineBytes / 2, 32 * 1024);
    this.#buffer = Buffer.allocUnsafeSlow(this.#fullBytes + maxLineBytes + SLACK_BYTES);
    this.#spare = Buffer.allocUnsafeSlow(this.#buffer.length);
    this.#view = viewOf(this.#buffer);
    try {
      [this.#fd, this.#draft] =
        file === undefined || file === "-" ? [STANDARD_OUTPUT] : openDraft(pathOf(file));
    } catch (error) {
      throw explained(`write ${file}`, error);
    }
  }

  get isFull(): boolean {
    return this.#held >= this.#fullBytes;
  }

  /** No more than a line's worth at a time. */
  text(text: string): void {
    this.#held += this.#buffer.write(text, this.#held);
  }

  line(view: DataView, start: number, end: number): void {
    copy(view, start, end, this.#view, this.#held);
    this.#held += end - start;
    this.#view.setUint8(this.#held++, 10);
  }

  async flush(): Promise<void> {
    await this.#writing;
    this.#writing = writeAll(this.#fd, this.#buffer.subarray(0, this.#held)).catch((error) =>
      this.#fail(error),
    );
    this.#writing.catch(() => {});
    [this.#buffer, this.#spare, this.#held] = [this.#spare, this.#buffer, 0];
    this.#view = viewOf(this.#buffer);
  }

  async commit(): Promise<void> {
    await this.flush();
    await this.#writing;
    if (!this.#draft) return;
    try {
      fsyncSync(this.#fd);
      renameSync(this.#draft.path, this.#draft.target);
    } catch (error) {
      this.#fail(error);
    }
  }

  /** Gives up whatever has not been committed. */
  close(): void {
    if (this.#draft) rmSync(this.#draft.path, { force: true });
    // A write that is under way must not land in another file that has been given the same number.
    const release = () => closeSync(this.#fd);
    if (this.#isOpen && this.#fd !== STANDARD_OUTPUT) void this.#writing.then(release, release);
    this.#isOpen = false;
  }

  #fail(error: unknown): never {
    throw explained(`write ${this.#name}`, error);
  }
}

function openDraft(file: string): [fd: number, draft?: { path: string; target: string }] {
  const old = statSync(file, { throwIfNoEntry: false });
  // A device or a pipe cannot be replaced.
  if (old && (!old.isFile() || /^\/(dev\/(std|fd\/)|proc\/)/.test(file))) return [openSync(file, "a")];
  const target = old ? realpathSync(file) : file;
  const [directory, prefix] = [dirname(target), `.${basename(target).slice(0, 50)}.casebook-`];
  for (const name of readdirSync(directory)) {
    const pid = name.startsWith(prefix) ? Number(name.slice(prefix.length)) : 0;
    if (pid > 0 && (pid === process.pid || !isAlive(pid))) rmSync(join(directory, name), { force: true });
  }
  const path = join(directory, `${prefix}${process.pid}`);
  const fd = openSync(path, "wx", old?.mode);
  if (old) fchmodSync(fd, old.mode);
  return [fd, { path, target }];
}
