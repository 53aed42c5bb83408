// `casebook autocomplete …`
import { basename, resolve } from "node:path";
import type { Commands } from "@casebook/platform/lab";
import { api } from "./api.ts";
import { readPhraseFile } from "./files/read.ts";
import { untilServed, upload } from "./upload.ts";

const PROGRESS_MS = 1000;

const figure = (value: number) => value.toLocaleString("en-US");

export const commands: Commands = (command, { stack, progress }) => {
  async function serve(version: number): Promise<void> {
    progress(`Building snapshot ${version}`);
    await untilServed((await stack()).call, version);
  }

  command
    .command("import")
    .description("add phrases from CSV, TSV or plain lines, and wait until they are served")
    .argument("<file>")
    .option("--phrase-column <column>", "its name, or its number from 1")
    .option("--count-column <column>", 'its name, its number from 1, or "none"')
    .option("--locale <tag>", "the language of the phrases", "en")
    .action(async (file, options) => {
      // npm runs scripts in the checkout, and says in INIT_CWD where the person really is.
      const { layout, phrases } = await readPhraseFile(resolve(process.env.INIT_CWD ?? "", file), options);
      progress(`Reading ${layout}`);
      let shownAt = performance.now();
      const about = { name: basename(file), locale: options.locale };
      const { id, rows, version } = await upload((await stack()).call, about, phrases, (sent) => {
        if (performance.now() - shownAt < PROGRESS_MS) return;
        progress(`Sent ${figure(sent)} rows`);
        shownAt = performance.now();
      });
      await serve(version);
      console.log(`Imported ${figure(rows)} rows as ${id}`);
    });

  command
    .command("imports")
    .description("list the imports, newest first")
    .action(async () => {
      const { call } = await stack();
      let cursor: string | undefined;
      do {
        const { items, next } = await call(api.listImports, { query: { cursor } });
        for (const { id, createdAt, locale, rows, name } of items)
          console.log([id, createdAt, locale, rows ?? "unfinished", name].join("\t"));
        cursor = next ?? undefined;
      } while (cursor);
    });

  command
    .command("remove")
    .description("take an import back, and wait until it is no longer served")
    .argument("<id>")
    .action(async (id) => serve((await (await stack()).call(api.deleteImport, { params: { id } })).version));

  command
    .command("rebuild")
    .description("build a snapshot now, and wait until it is served")
    .action(async () => serve((await (await stack()).call(api.rebuild)).version));

  command
    .command("block")
    .description("hide a phrase at once")
    .argument("<phrase>")
    .action(async (text) => void (await (await stack()).call(api.block, { body: { text } })));

  command
    .command("unblock")
    .description("show a phrase again")
    .argument("<phrase>")
    .action(async (text) => void (await (await stack()).call(api.unblock, { query: { text } })));
};
