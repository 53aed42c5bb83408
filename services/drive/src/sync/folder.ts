// A synced folder. A sync is rounds of: read the journal, bring its news to the disk, send what changed here. It ends
// with a round that nothing disturbed, and can be cut off anywhere, since the next one starts from what is true.
import { existsSync, lstatSync, mkdirSync, realpathSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { Fixable } from "@casebook/platform/flow";
import { lock } from "proper-lockfile";
import { api, type Namespace } from "../api.ts";
import { STATE_FOLDER } from "../path-rules.ts";
import { Disk } from "./disk.ts";
import { findOrMakeNamespace, linkedNamespace } from "./link.ts";
import { fetchNews } from "./news.ts";
import { pull } from "./pull.ts";
import { push } from "./push.ts";
import { fileReader } from "./read.ts";
import { isRefusal, Remote, type Server } from "./remote.ts";
import { codeOf, counted, inWords, Report } from "./report.ts";
import type { Answer, Round } from "./round.ts";
import { scan } from "./scan.ts";
import { State } from "./state.ts";

/** Rounds that a busy folder gets, and that a sync gets when other devices keep committing first. */
const [MAX_ROUNDS, MAX_ATTEMPTS] = [4, 10];
const CHECKPOINT_MS = 5000;
/** A killed sync's lock is given up after this long. */
const LOCK_MS = 5000;

export interface Options {
  server: Server;
  /** NAME or OWNER/NAME. */
  namespace?: string;
  /** What conflict copies call this machine. */
  device?: string;
  confirm?: Round["confirm"];
  say?(message: string): void;
}

export class Folder {
  readonly root: string;
  readonly remote: Remote;
  readonly state: State;
  readonly #options: Options;
  readonly #device: string;
  readonly #unlock: () => Promise<void>;
  readonly #identity: string;
  #isIntroduced = false;
  #lostLock = false;
  #traffic = { sent: 0, received: 0 };

  private constructor(root: string, options: Options, unlock: () => Promise<void>) {
    this.root = root;
    this.#options = options;
    this.#unlock = unlock;
    this.#device = (options.device || hostname()).replace(/[/\p{Cc}]/gu, "-").replace(/^(.{32}).+/u, "$1");
    this.#identity = identityOf(root);
    this.state = new State(root);
    this.remote = new Remote(options.server);
  }

  /** Makes the directory if its parent exists. Only one process at a time has a folder open. */
  static async open(directory: string, options: Options): Promise<Folder> {
    let folder: Folder | undefined;
    let unlock: (() => Promise<void>) | undefined;
    try {
      const root = prepare(directory);
      unlock = await lock(join(root, STATE_FOLDER, "state.json"), {
        realpath: false,
        stale: LOCK_MS,
        retries: { retries: LOCK_MS / 250 + 6, minTimeout: 250, factor: 1 },
        onCompromised: () => {
          if (folder) folder.#lostLock = true;
        },
      }).catch((error) => {
        throw error.code === "ELOCKED" ? new Fixable(`Another sync is running in ${root}.`) : error;
      });
      folder = new Folder(root, options, unlock);
      return folder;
    } catch (error) {
      await unlock?.();
      throw explained(error);
    }
  }

  async sync(): Promise<Report> {
    const report = new Report(this.#options.say ?? (() => {}));
    const answers = new Map<string, Answer>();
    const confirm: Round["confirm"] = async (where, paths) => {
      // Only "no" stands for the rounds that follow: a yes was for the files that were named.
      const answer = answers.get(where) ?? (await this.#options.confirm?.(where, paths)) ?? "wait";
      if (answer !== "wait") return answer;
      answers.set(where, answer);
      const advice = "sync with --yes to delete them, or with --keep to bring them back";
      report.failed.set(
        paths[0] ?? "",
        `it is one of ${counted(paths.length, "file")} that would be deleted ${where}: ${advice}`,
      );
      return answer;
    };

    let doubtsBlocks = false;
    for (let [rounds, attempts] = [1, 1]; ; attempts++) {
      report.failed.clear();
      report.skipped.clear();
      try {
        if (!(await this.#round(report, confirm, doubtsBlocks)) || ++rounds > MAX_ROUNDS) break;
      } catch (error) {
        // Another device committed first, or the server lost something. The next round sees what.
        if (!isRefusal(error, 409, 410, 422) || attempts >= MAX_ATTEMPTS) throw explained(error);
        doubtsBlocks ||= error.status === 422;
      }
    }
    const { traffic } = this.remote;
    report.traffic = {
      sent: traffic.sent - this.#traffic.sent,
      received: traffic.received - this.#traffic.received,
    };
    this.#traffic = traffic;
    return report;
  }

  async close(): Promise<void> {
    this.remote.close();
    await this.#unlock().catch(() => {}); // It went with the folder.
  }

  /** Returns whether another round could do more. */
  async #round(report: Report, confirm: Round["confirm"], doubtsBlocks: boolean): Promise<boolean> {
    const { root, state, remote } = this;
    const namespace = await this.#namespace();
    this.#checkPresent();
    const disk = new Disk(root, this.#device, report);
    let savedAt = performance.now();
    const save = () => {
      this.#checkPresent();
      disk.flush();
      savedAt = performance.now();
      return state.save();
    };
    const look = () => {
      const found = scan(root, state, report);
      this.#checkPresent();
      return found;
    };
    const round: Round = {
      ...{ root, state, remote, namespace, disk, report, confirm, doubtsBlocks },
      read: fileReader(root, namespace.chunking),
      files: [...state.base.values()].filter(({ kind }) => kind === "file").length,
      checkpoint: () => performance.now() - savedAt > CHECKPOINT_MS && save(),
      again: false,
    };

    save();
    try {
      await fetchNews(round);
      if (state.news.size > 0) await pull(round, look());
      await push(round, look());
    } finally {
      if (save()) state.dropUnusedLists();
    }
    return round.again;
  }

  async #namespace(): Promise<Namespace> {
    const { state, remote } = this;
    if (this.#isIntroduced) return linkedNamespace(remote.call, state.namespaceId);
    const wanted = this.#options.namespace;
    const name = `${this.#device}: ${basename(this.root)}`
      .replace(/\p{Cc}/gu, "-")
      .replace(/^(.{100}).+/su, "$1");
    const [namespace] = await Promise.all([
      wanted === undefined && state.namespaceId
        ? linkedNamespace(remote.call, state.namespaceId)
        : findOrMakeNamespace(remote.call, wanted),
      remote.call(api.registerDevice, { params: { id: state.deviceId }, body: { name } }),
    ]);
    if (namespace.id !== state.namespaceId) {
      this.#options.say?.(`Linking ${this.root} to ${namespace.owner.handle}/${namespace.name}`);
      state.link(namespace.id);
    }
    this.#isIntroduced = true;
    return namespace;
  }

  /** The state is inside the folder, so an empty mount point cannot pass for the folder emptied. */
  #checkPresent(): void {
    if (this.#lostLock || identityOf(this.root) !== this.#identity)
      throw new Fixable(`${this.root} was moved, removed or unmounted. Nothing is deleted for that.`);
  }
}

function identityOf(root: string): string {
  const stats = lstatSync(join(root, STATE_FOLDER), { throwIfNoEntry: false });
  return `${stats?.dev} ${stats?.ino}`;
}

/** Returns the directory's real path. */
function prepare(directory: string): string {
  if (!existsSync(dirname(directory)))
    throw new Fixable(`${dirname(directory)} does not exist. Is its disk mounted?`);
  if (!existsSync(directory)) mkdirSync(directory);
  if (!statSync(directory).isDirectory()) throw new Fixable(`${directory} is not a folder.`);
  const root = realpathSync.native(directory);
  const own = join(root, STATE_FOLDER);
  if (lstatSync(own, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new Fixable(`${own} is in the way of the sync's state: move it.`);
  mkdirSync(own, { recursive: true, mode: 0o700 });
  return root;
}

/** An error of the operating system, such as a full disk, is for the person to mend. */
function explained(error: unknown): unknown {
  const code = codeOf(error);
  if (!code) return error;
  return new Fixable(`Cannot go on with ${Object(error).path ?? "the folder"}: ${inWords(code)}.`, {
    cause: error,
  });
}
