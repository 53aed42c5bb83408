import { Log, Raft } from "@casebook/raft";
import { afterEach, expect, test, vi } from "vitest";
import { Replica } from "../eventual/replica.ts";
import { SIMULATIONS, simulate } from "./seeds.ts";

const SEEDS = 200;
afterEach(() => vi.restoreAllMocks());

test.each(Object.keys(SIMULATIONS))(
  "%s keeps its promises for 200 seeds, in which everything happens",
  { timeout: 240_000 },
  async (name) => {
    const { refused: _, ...totals } = await simulate(name, 1, SEEDS);
    expect(Object.entries(totals).filter(([, count]) => count < 20)).toEqual([]);
  },
);

test.each(Object.keys(SIMULATIONS))("a seed of %s runs the same again", async (name) => {
  expect(await simulate(name, 7, 1)).toEqual(await simulate(name, 7, 1));
});

function plant(owner, method, wrong) {
  const right = owner.prototype[method];
  vi.spyOn(owner.prototype, method).mockImplementation(function (...args) {
    return wrong.call(this, right.bind(this), ...args);
  });
}

test("a vote that compares the candidate's own term is caught", async () => {
  plant(Raft, "step", (step, from, message) =>
    step(
      from,
      message.type === "vote" ? { ...message, last: { ...message.last, term: message.term } } : message,
    ),
  );
  await expect(simulate("strong", 1, SEEDS)).rejects.toThrow(/Leader Completeness/);
});

test("an AppendEntries that always cuts the log is caught", async () => {
  plant(Log, "merge", function (merge, before, entries) {
    if (before >= this.base.index) this.cutFrom(before + 1);
    merge(before, entries);
  });
  await expect(simulate("strong", 1, SEEDS)).rejects.toThrow(/State Machine Safety|Leader Completeness/);
});

test("a replica that acknowledges before it syncs is caught", async () => {
  plant(Replica, "edit", function (edit, ...args) {
    vi.spyOn(this.overlay, "commit").mockResolvedValueOnce();
    const outcome = edit(...args);
    void this.overlay.commit();
    return outcome;
  });
  await expect(simulate("eventual", 1, SEEDS)).rejects.toThrow(/lost: [1-9]|is outside/);
});
