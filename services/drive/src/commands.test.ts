import { afterTest } from "@casebook/platform/testing";
import { expect, test, vi } from "vitest";
import { commands } from "./commands.ts";
import { drives } from "./testing.ts";

const box = await drives();

/** Calls a subcommand's action as a user, and returns the lines that it prints. */
async function run({ token }, wanted, ...args) {
  const actions = {};
  function command(name) {
    const same = () => chain;
    const chain = { description: same, option: same, argument: same, action: (act) => (actions[name] = act) };
    return chain;
  }
  commands({ command }, { stack: async () => ({ url: box.first.url, token }), progress() {} });
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  afterTest(() => log.mockRestore());
  await actions[wanted](...args, {});
  return log.mock.calls.flat();
}

test("versions lists a history that is longer than a page", async () => {
  const ada = await box.owner();
  await box.db.$client.query(
    `insert into drive.versions
       (namespace_id, version, size, user_id, modified_at, created_at, replaced_at, executable, path, kind, hash, blocks)
     select $1, n, 0, $2, now(), now(), case when n < 1001 then now() end, false, 'file', 'file', '', ''
     from generate_series(1, 1001) as n`,
    [ada.params.id, ada.id],
  );
  const listed = (await run(ada, "versions", "file")).map((line) => Number.parseInt(line, 10));
  expect(listed).toEqual(Array.from({ length: 1001 }, (_, i) => 1001 - i));
  await expect(run(ada, "versions", "other")).rejects.toThrow('There is no "other"');
});
