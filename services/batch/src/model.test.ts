// Every tool against the obvious version in memory, under plans so small that everything spills and is split again.
import { readdirSync } from "node:fs";
import { afterSuite } from "@casebook/platform/testing";
import { words } from "@casebook/text";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { planFor } from "./plan.ts";
import { linesOf, terminal, topOf } from "./testing.ts";

vi.mock("./plan.ts", async (original) => ({
  ...(await original()),
  planFor: vi.fn(),
  lineLimitFor: () => 120,
}));
const { batch, file, tmp, said } = terminal(afterSuite());

const TINY = {
  threads: 1,
  memoryBytes: 8192,
  slackBytes: 1e9,
  maxLineBytes: 120,
  partitions: 2,
  isInMemory: false,
};
const PLANS = [
  ["in memory", { ...TINY, memoryBytes: 2 ** 20, partitions: 1, isInMemory: true }, 40],
  ["in 8 KiB", TINY, 15],
  ["in three threads", { ...TINY, threads: 3, memoryBytes: 65_536 }, 1],
];

// Spellings that are nearly an address or an integer must stay keys of their own.
const octet = fc.constantFrom("0", "1", "2", "9", "10", "19", "100", "255");
const nearOctet = fc.constantFrom("256", "01", "00", "", "1000", "1 ", "q", "1.");
const address = fc
  .array(fc.oneof({ arbitrary: octet, weight: 20 }, { arbitrary: nearOctet, weight: 1 }), {
    minLength: 4,
    maxLength: 4,
  })
  .map((parts) => parts.join("."));
const integer = fc.integer({ min: -300, max: 300 }).map(String);
const nearInteger = fc.constantFrom(
  "-0",
  "00",
  "07",
  "7.0",
  "7.",
  "+7",
  "7 ",
  "1e2",
  "-",
  "0.5",
  "1234567890123456789",
);
const bytes = fc.string({ unit: fc.constantFrom("a", "b", "\0", "\t", "\xe9", "\x80"), maxLength: 5 });
const many = (key) =>
  fc
    .tuple(fc.array(key, { maxLength: 1200, size: "max" }), fc.array(key, { minLength: 300, maxLength: 300 }))
    .map((lists) => lists.flat());
const keys = many(fc.oneof(address, integer, nearInteger, bytes));
const present = (all) => all.filter((key) => /[^ \t]/.test(key));
const distinct = (all) => [...new Set(all)];

describe.each(PLANS)("%s", (_, plan, numRuns) => {
  async function holds(...arbitraries) {
    planFor.mockReturnValue(plan);
    await fc.assert(fc.asyncProperty(...arbitraries), { seed: 1, numRuns, endOnFailure: true });
    expect(readdirSync(tmp)).toEqual([]);
  }

  test("top counts as a Map does, with ties in byte order", () =>
    holds(keys, keys, fc.constantFrom(100, 1, 20_000), async (a, b, k) => {
      expect(await batch("top", file(linesOf(a)), file(linesOf(b)), "-k", `${k}`)).toBe(
        topOf(present([...a, ...b]), k),
      );
    }));

  test("sort gives byte order, with empty lines", () =>
    holds(keys, fc.boolean(), async (all, unique) => {
      const sorted = (unique ? distinct(all) : all).toSorted();
      expect(await batch("sort", file(linesOf(all)), ...(unique ? ["--unique"] : []))).toBe(linesOf(sorted));
    }));

  test("distinct counts as a Set does", () =>
    holds(keys, async (all) => {
      expect(await batch("distinct", file(linesOf(all)))).toBe(`${distinct(present(all)).length}\n`);
    }));

  test.each([
    ["large", keys],
    ["small", fc.array(fc.oneof(address, integer))],
  ])("intersect finds the keys of both, when one is %s", (_, some) =>
    holds(keys, some, async (a, b) => {
      const both = distinct(present(a)).filter((key) => b.includes(key));
      expect(await batch("intersect", file(linesOf(a)), file(linesOf(b)))).toBe(linesOf(both.sort()));
    }),
  );

  test.each([
    ["Bloom filters", keys],
    ["a bitmap", many(integer)],
  ])("member keeps the queries that are in the set, by %s", (method, sets) =>
    holds(sets, keys, async (set, queries) => {
      const members = present(queries).filter((key) => set.includes(key));
      expect(await batch("member", file(linesOf(set)), file(linesOf(queries)), "--explain")).toBe(
        linesOf(members),
      );
      expect(said.join()).toContain(method);
    }),
  );

  test("words counts the words that search would find", () => {
    const piece = fc.constantFrom(
      "The",
      "the",
      "a",
      "É",
      "é",
      "9",
      " ",
      " ",
      " ",
      "-",
      "’",
      "日本",
      "ß",
      "—",
    );
    return holds(many(fc.string({ unit: piece, maxLength: 8 })), async (lines) => {
      const all = words(linesOf(lines)).map((word) => Buffer.from(word).toString("latin1"));
      expect(await batch("words", file(Buffer.from(linesOf(lines))), "-k", "500")).toBe(topOf(all, 500));
    });
  });

  test("quantile gives the number at its rank, to the last digit", () => {
    // In thousandths. The large ones share their doubles.
    const near = (centre) => fc.bigInt({ min: centre - 3000n, max: centre + 3000n });
    const spelled = (n) =>
      `${n < 0n ? "-" : ""}${`${n < 0n ? -n : n}`.padStart(4, "0").replace(/\d{3}$/, ".$&")}`;
    const thousandths = many(fc.oneof(near(0n), near(10n ** 21n), near(-(10n ** 21n)), near(10n ** 15n)));
    return holds(thousandths, async (all) => {
      const percents = [0, 7, 30, 50, 70, 99, 100];
      const sorted = all.toSorted((a, b) => Number(a - b));
      const picked = percents.map(
        (percent) => sorted[Math.max(0, Math.ceil((percent * all.length) / 100) - 1)],
      );
      const lines = all.map((n, i) => (i % 3 ? spelled(n) : `${n}e-3`));
      expect(
        await batch("quantile", file(linesOf(lines)), "-q", percents.map((percent) => percent / 100).join()),
      ).toBe(linesOf(picked.map((n) => spelled(n).replace(/\.?0{0,3}$/, ""))));
    });
  });

  test("the first bad line is reported by its number in its own file", () =>
    holds(fc.nat(2000), async (at) => {
      const lines = Array.from({ length: 2100 }, (_, i) => (i === at || i > at + 20 ? "oops" : `${i}`));
      const bad = file(linesOf(["header", ...lines]));
      await expect(batch("quantile", file("header\n1\n2"), bad, "--skip", "1")).rejects.toThrow(
        `Line ${at + 2} of ${bad} has "oops"`,
      );
    }));
});

test("one key may be nine tenths of the input, and the others are still split again", async () => {
  planFor.mockReturnValue(TINY);
  for (const hot of ["10.0.0.1", "hot"]) {
    const all = Array.from({ length: 20_000 }, (_, n) => (n % 10 ? hot : `cold ${n}`));
    expect(await batch("top", file(linesOf(all)), "-k", "3", "--explain")).toBe(topOf(all, 3));
    expect(said.join()).toMatch(/Passes 2 to \d: count each partition/);
  }
});
