// One line for each request, in the combined format of Apache and nginx. No token is ever written: queries are left
// out, and so is anything in a path that looks like a secret.
import { appendFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { api as accounts } from "@casebook/accounts/api";
import { batched, type Log, type Poller, type Worker, whileWanted } from "@casebook/platform/flow";
import type { Visitor } from "./rules.ts";

const SIGN_IN_LINKS = accounts.useSignInLink.path.replace(":code", "");
const SECRETS = new RegExp(`(?<=${SIGN_IN_LINKS})[^/]+|eyJ[\\w-]{8}[\\w.-]*|cbk_[\\w-]+`, "gi");
const MAX_FIELD = 1000;
/** Lines are dropped while the disk is this far behind. */
const MAX_WAITING_CHARACTERS = 8_000_000;

/** A URL without its query or its secrets. */
export function tell(url: string): string {
  const end = url.search(/[?#]/);
  return url.slice(0, end < 0 ? MAX_FIELD : Math.min(end, MAX_FIELD)).replace(SECRETS, "-");
}

/** A client's text can end neither its field nor its line. */
const ODD = /[^ !#-[\]-~]/g;
const escaped = (odd: string) => `\\x${odd.charCodeAt(0).toString(16).padStart(2, "0")}`;
const quoted = (text: string) => `"${text.search(ODD) < 0 ? text : text.replace(ODD, escaped)}"`;

let stamp = { second: 0, text: "" };

/** As in [02/Jan/2027:16:55:50 +0000]. */
function timestamp(): string {
  const second = Math.floor(Date.now() / 1000);
  if (second !== stamp.second) {
    const [, day, month, year, time] = new Date(second * 1000).toUTCString().split(" ");
    stamp = { second, text: `[${day}/${month}/${year}:${time} +0000]` };
  }
  return stamp.text;
}

export class AccessLog implements Worker {
  readonly #file: string;
  readonly #writer: Poller;
  #waiting = "";

  /** `-` is standard output. A file is opened for each block of lines, so it can be rotated at any time. */
  constructor(file: string, log: Log) {
    this.#file = file;
    this.#writer = whileWanted(100, "Writing the access log", log, () => this.catchUp());
  }

  /** `path` has been through `tell`. */
  write(
    req: IncomingMessage,
    status: number,
    path: string,
    { address, caller }: Visitor,
    bytes: number,
  ): void {
    const { referer, "user-agent": agent = "-" } = req.headers;
    const request = quoted(`${req.method} ${path} HTTP/${req.httpVersion}`);
    const browser = `${referer ? quoted(tell(referer)) : '"-"'} ${quoted(tell(agent))}`;
    this.#writer.wake();
    if (this.#waiting.length > MAX_WAITING_CHARACTERS) return;
    this.#waiting += `${address || "-"} - ${caller?.userId ?? "-"} ${timestamp()} ${request} ${status} ${bytes} ${browser}\n`;
  }

  readonly catchUp = batched<void, void>(async (callers) => {
    const lines = this.#waiting;
    this.#waiting = "";
    if (lines && this.#file === "-") await new Promise((done) => process.stdout.write(lines, done));
    else if (lines) await appendFile(this.#file, lines, { mode: 0o600 });
    return callers;
  });

  async stop(): Promise<void> {
    await this.#writer.stop();
    await this.catchUp().catch(() => {});
  }
}
