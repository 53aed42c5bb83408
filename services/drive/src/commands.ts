// `casebook drive …`
import { resolve } from "node:path";
import { createInterface } from "node:readline/promises";
import { show } from "@casebook/estimate";
import { Fixable } from "@casebook/platform/flow";
import type { Commands } from "@casebook/platform/lab";
import { api, HOME } from "./api.ts";
import { quoted } from "./paths.ts";
import { Folder } from "./sync/folder.ts";
import { findNamespace, namespacesOf } from "./sync/link.ts";
import { Remote } from "./sync/remote.ts";
import { counted, type Report } from "./sync/report.ts";
import type { Answer } from "./sync/round.ts";
import { watch } from "./sync/watch.ts";

const MAX_NOTES = 50;

async function askAtTerminal(where: string, paths: string[]): Promise<Answer> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return "wait";
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const examples = paths.slice(0, 3).map(quoted).join(", ");
  const question = `Delete ${counted(paths.length, "file")} ${where}, such as ${examples}? [y]es, [k]eep them, [N]ot now: `;
  const answer = await terminal.question(question).catch(() => "");
  terminal.close();
  return /^y/i.test(answer) ? "delete" : /^k/i.test(answer) ? "keep" : "wait";
}

function asJson(report: Report): string {
  const { up, down, conflicts, traffic, saved } = report;
  const [skipped, failed] = [report.skipped, report.failed].map((notes) => Object.fromEntries(notes));
  return JSON.stringify({ up, down, ...traffic, saved, conflicts, skipped, failed });
}

export const commands: Commands = (command, { stack, progress }) => {
  const subcommand = (name: string, description: string) =>
    command
      .command(name)
      .description(description)
      .option("--url <origin>", "a Casebook elsewhere, for which CASEBOOK_TOKEN is set");
  const which = ["--namespace <name>", `NAME of your own, or OWNER/NAME (default: "${HOME}")`] as const;

  async function serverAt(url: string | undefined): Promise<{ url: string; token: string }> {
    if (url === undefined) return stack();
    if (!/^https?:\/\//.test(url) || !URL.canParse(url))
      throw new Fixable("--url must be an origin such as https://example.com.");
    const token = process.env.CASEBOOK_TOKEN?.trim();
    if (token) return { url, token };
    throw new Fixable('With --url, set CASEBOOK_TOKEN to what "casebook token HANDLE" prints there.');
  }

  async function open(options: { url?: string; namespace?: string }) {
    const { call } = new Remote(await serverAt(options.url));
    return { call, params: await findNamespace(call, options.namespace) };
  }

  subcommand("sync", "sync a folder both ways")
    .argument("<dir>")
    .option("--watch", "keep it in sync until Ctrl-C")
    .option(...which)
    .option("--device <name>", "what conflict copies call this machine (default: its host name)")
    .option("--yes", "go ahead with a mass delete")
    .option("--keep", "undo a mass delete")
    .option("--json", "the summary as JSON")
    .action(async (dir, options) => {
      if (options.yes && options.keep) throw new Fixable("Give --yes or --keep, not both.");
      if (dir === "") throw new Fixable("Name a folder.");
      let given: Answer | undefined = options.yes ? "delete" : options.keep ? "keep" : undefined;
      // npm runs scripts in the checkout, and says in INIT_CWD where the person really is.
      const folder = await Folder.open(resolve(process.env.INIT_CWD ?? "", dir), {
        server: await serverAt(options.url),
        namespace: options.namespace,
        device: options.device,
        confirm: async (where, paths) => given ?? askAtTerminal(where, paths),
        say: progress,
      });

      let told: Set<string> | undefined;
      function onSync(report: Report) {
        const notes = report.notes.filter((note) => !told?.has(note));
        for (const note of notes.slice(0, MAX_NOTES)) progress(note);
        if (notes.length > MAX_NOTES) progress(`And ${notes.length - MAX_NOTES} more, which --json lists.`);
        if (!told || !report.isQuiet) console.log(options.json ? asJson(report) : report.summary);
        told = new Set(report.notes);
        given = undefined; // It was meant for what is there now, not for whatever happens while watching.
        process.exitCode = report.failed.size > 0 ? 1 : 0;
      }
      function onOutage(message: string) {
        if (!told?.has(message)) progress(`${message} Trying again.`);
        told?.add(message);
      }

      try {
        if (options.watch) await watch(folder, { onSync, onOutage }, new AbortController().signal);
        else onSync(await folder.sync());
      } finally {
        await folder.close();
      }
    });

  subcommand("namespaces", "list your namespaces, and those shared with you").action(async ({ url }) => {
    const { call } = new Remote(await serverAt(url));
    for await (const { owner, name, role, usedBytes, quotaBytes } of namespacesOf(call)) {
      const used = usedBytes === undefined ? "a quota" : show(usedBytes, "bytes");
      console.log(`${owner.handle}/${name}\t${role}\t${used} of ${show(quotaBytes, "bytes")}`);
    }
  });

  subcommand("share", "let a user read a namespace, or write to it")
    .argument("<handle>")
    .option("--writer", "they may change it too")
    .option(...which)
    .action(async (handle, options) => {
      const { call, params } = await open(options);
      const { role } = await call(api.share, {
        params,
        body: { handle, role: options.writer ? "writer" : "reader" },
      });
      console.log(
        `${handle} is a ${role}, and can sync with --namespace ${params.owner.handle}/${params.name}`,
      );
    });

  subcommand("versions", "list a file's versions, newest first")
    .argument("<path>", "within the namespace")
    .option(...which)
    .action(async (path, options) => {
      const { call, params } = await open(options);
      let cursor: string | undefined;
      do {
        const { items, next } = await call(api.listVersions, {
          params,
          query: { path, cursor, limit: 1000 },
        });
        if (!cursor && items.length === 0)
          throw new Fixable(`There is no ${quoted(path)} in ${params.name}.`);
        for (const { version, createdAt, kind, size } of items)
          console.log([version, createdAt, kind === "file" ? show(size, "bytes") : kind].join("\t"));
        cursor = next ?? undefined;
      } while (cursor);
    });

  subcommand("restore", "make an old version the newest again")
    .argument("<version>")
    .option(...which)
    .action(async (version, options) => {
      const { call, params } = await open(options);
      const restored = await call(api.restore, { params: { id: params.id, version } });
      console.log(`Restored ${quoted(restored.path)} as version ${restored.version}`);
    });
};
