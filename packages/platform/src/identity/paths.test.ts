import fc from "fast-check";
import { expect, test } from "vitest";
import { normalizeUrl, segmentsOf } from "./paths.ts";

test.each([
  ["/api/a/b?x=../%zz", "/api/a/b?x=../%zz"],
  ["/api/a/../b/./c/", "/api/b/c/"],
  ["/api/a/%2e%2E/b", "/api/b"],
  ["//api///a\\b", "/api/a/b"],
  ["/%61pi/a%2fb%c3%a9", "/api/a%2Fb%C3%A9"],
  ["/api/a#/../b", "/api/a"],
  ["/api/%%32e%%32e/b", "/api/%252e%252e/b"],
  ["http://elsewhere/api/a?x", "/api/a?x"],
  ["/../..", "/"],
])("%s becomes %s", (url, normal) => {
  expect(normalizeUrl(url)).toBe(normal);
});

test("a normal URL stays as it is, and has no dot segment however it is unescaped", () => {
  const piece = fc.constantFrom(..."/ / . .. % %2e %2E %2f %25 %5c \\ ? # a 2 e é ; * { http://h".split(" "));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
      const normal = normalizeUrl(pieces.join(""));
      expect(normalizeUrl(normal)).toBe(normal);
      expect(segmentsOf(normal).filter((segment) => /^\.\.?$/.test(segment))).toEqual([]);
    }),
    { seed: 1, numRuns: 5000 },
  );
});
