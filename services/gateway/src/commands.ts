// `casebook gateway …`
import { resolve } from "node:path";
import type { Commands } from "@casebook/platform/lab";
import { api } from "./api.ts";
import { parseRules } from "./rule-file.ts";
import { readRules } from "./rules.ts";

export const commands: Commands = (gateway, { stack }) => {
  gateway
    .command("check")
    .description("read a file of limits as the gateway would, with no stack running")
    .argument("<file>")
    .action(async (file) => {
      const rules = parseRules(file, await readRules(resolve(process.env.INIT_CWD ?? "", file)));
      for (const { name, methods, path, limit, window, per, algorithm, mode } of rules) {
        const requests = [...(methods ?? []), path].join(" ");
        console.log(
          `${name}: ${requests}, ${limit} in ${window / 1000} s per ${per} (${algorithm}, ${mode})`,
        );
      }
    });

  gateway
    .command("hot-keys")
    .description("show the busiest paths of the last minute or two")
    .option("--callers", "the busiest callers instead")
    .action(async ({ callers }) => {
      const { items } = await (await stack()).call(api.hotKeys, {
        query: { by: callers ? "caller" : "path" },
      });
      for (const { count, key } of items) console.log(`${count}\t${key}`);
    });
};
