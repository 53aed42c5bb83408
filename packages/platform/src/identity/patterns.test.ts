import fc from "fast-check";
import { expect, test } from "vitest";
import { Patterns } from "./patterns.ts";

function backtracks([first, ...pattern], path) {
  if (first === undefined) return path.length === 0;
  if (first === "**")
    return backtracks(pattern, path) || (path.length > 0 && backtracks([first, ...pattern], path.slice(1)));
  return path.length > 0 && (first === "*" || first === path[0]) && backtracks(pattern, path.slice(1));
}

test("the trie finds exactly the rules that backtracking finds", () => {
  const segments = (...choices) => fc.array(fc.constantFrom(...choices), { maxLength: 5 });
  fc.assert(
    fc.property(fc.array(segments("a", "b", "*", "**")), segments("a", "b", "c", "*"), (patterns, path) => {
      const rules = patterns.map((pattern, id) => ({ id, pattern, path: `/${pattern.join("/")}` }));
      const found = new Patterns(rules).matching("GET", `/${path.join("/")}?q=/a`);
      expect(found.toSorted((a, b) => a.id - b.id)).toEqual(
        rules.filter((rule) => backtracks(rule.pattern, path)),
      );
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test("a HEAD counts as a GET, and an escape as what it stands for", () => {
  const patterns = new Patterns([{ methods: ["GET"], path: "/users/a@b" }]);
  const matches = ["GET", "HEAD", "POST"].map((method) => patterns.matching(method, "/users/a%40b/").length);
  expect(matches).toEqual([1, 1, 0]);
});

test("a pattern that would keep a backtracker busy for ever is answered", () => {
  const patterns = new Patterns([{ path: `${"/**/a".repeat(39)}/b` }]);
  expect(patterns.matching("GET", "/a".repeat(100))).toEqual([]);
  expect(() => patterns.matching("GET", "/a".repeat(101))).toThrow("over 100 segments");
});
