// The promise: three devices edit, rename and delete at random, even while they sync. Requests and answers are lost,
// clients crash before they have saved their state, and the server is restored from a backup. The model is two sets:
// what people saved, and what they themselves then overwrote or deleted. All the rest must end up everywhere.
import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { seededRandom } from "@casebook/platform/lab";
import { expect, test } from "vitest";
import { noise } from "../../labs/noise.ts";
import { drives } from "../testing.ts";
import { device } from "./testing.ts";

const SEEDS = Number(process.env.SEEDS ?? 4);
const STEPS = 150;
const NAMES = ["a", "A", "b.txt", "\u00e9", "e\u0301"];
const CUT = new Error("The connection was cut");

const box = await drives();
const instances = [box.first, await box.instance()];

test.each(Array.from({ length: SEEDS }, (_, i) => i + 1))(
  "nothing saved is lost, and all devices converge (seed %i)",
  async (seed) => {
    const random = seededRandom(seed);
    const pick = (items) => items[Math.floor(random() * items.length)];
    const user = await box.owner();
    const devices = ["one", "two", "three"].map((name, i) => device(name, instances[i % 2].url, user.token));
    const [saved, discarded] = [new Set([""]), new Set([""])];

    const bare = (key) => key.replace(/[*/]$/, "");
    const anyPath = () => (random() < 0.5 ? pick(NAMES) : `${pick(NAMES)}/${pick(NAMES)}`);

    /** What a person does. A step that the disk refuses, such as a file below a file, has no effect. */
    function act({ at, tree }) {
      const before = tree();
      const keys = Object.keys(before);
      const key = pick(keys) ?? "nothing";
      const fresh = noise(pick([20, 20, 20_000]), `${seed} ${saved.size}`).toString("latin1");
      function save(path, content) {
        mkdirSync(dirname(at(path)), { recursive: true });
        writeFileSync(at(path), content, "latin1");
        saved.add(content);
      }
      const cut = Math.floor(random() * (before[key]?.length ?? 0));
      const step = pick([
        () => save(anyPath(), fresh),
        () => save(anyPath(), pick([fresh, fresh, ""])),
        () => save(bare(key), before[key].slice(0, cut) + fresh.slice(0, 20) + before[key].slice(cut)),
        () => save(bare(key), fresh),
        () => renameSync(at(bare(key)), at(anyPath())),
        () => rmSync(at(bare(key)), { recursive: true }),
        () => mkdirSync(at(anyPath()), { recursive: true }),
        () => key.endsWith("/") || chmodSync(at(bare(key)), key.endsWith("*") ? 0o644 : 0o755),
      ]);
      try {
        step();
      } catch {}
      const left = Object.values(tree());
      for (const content of Object.values(before)) {
        if (left.includes(content)) left.splice(left.indexOf(content), 1);
        else discarded.add(content);
      }
    }

    const confirm = async () => "delete";
    async function syncBadly(one) {
      const stateFile = one.at(".casebook/state.json");
      const state = readFileSync(stateFile);
      let other;
      async function meddle(_route, proceed) {
        const luck = random();
        if (luck < 0.02) throw CUT;
        if (luck > 0.9) act(one);
        else if (luck > 0.86 && !other) {
          other = pick(devices.filter((another) => another !== one)).sync({ confirm });
          await other;
        }
        const answer = await proceed();
        if (luck < 0.05) throw CUT;
        return answer;
      }
      await one.sync({ confirm, meddle }).catch((error) => expect(error).toBe(CUT));
      await other;
      if (random() < 0.1) writeFileSync(stateFile, state);
    }

    for (const one of devices) await one.sync();
    let restore = await box.backUp(user.params.id);
    for (let step = 0; step < STEPS; step++) {
      const luck = random();
      if (luck < 0.65) act(pick(devices));
      else if (luck < 0.97) await syncBadly(pick(devices));
      else if (luck < 0.985) restore = await box.backUp(user.params.id);
      else await restore();
    }

    // Whoever syncs last may make conflict copies, which the others then fetch.
    for (const one of [...devices, ...devices]) await one.sync({ confirm });
    for (const one of devices) expect(await one.sync()).toMatchObject({ isQuiet: true, notes: [] });
    const newcomer = device("four", box.first.url, user.token);
    await newcomer.sync();
    const tree = newcomer.tree();
    for (const one of devices) expect(one.tree()).toEqual(tree);

    const present = new Set(Object.values(tree));
    const owed = [...saved].filter((content) => !discarded.has(content));
    expect(owed.length).toBeGreaterThan(0);
    expect(owed.filter((content) => !present.has(content)).length, "contents lost").toBe(0);
    expect([...present].filter((content) => !saved.has(content)).length, "contents that no one saved").toBe(
      0,
    );
  },
);
