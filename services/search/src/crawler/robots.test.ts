import fc from "fast-check";
import { expect, test } from "vitest";
import { directivesOf, Robots } from "./robots.ts";

const robotsOf = (...lines) => new Robots(Buffer.from(lines.join("\n")));
const forAll = (...lines) => robotsOf("User-agent: *", ...lines);

test.each([
  ["the longest match wins", ["Allow: /a", "Disallow: /a/b"], "/a/b/c", false],
  ["allowing wins a tie", ["Disallow: /a", "Allow: /a"], "/a", true],
  ["an empty rule forbids nothing", ["Disallow:"], "/", true],
  ["paths keep their case", ["DISALLOW : /A # why"], "/a", true],
  ["names of lines do not", ["DISALLOW : /A # why"], "/A", false],
  ["a star is anything", ["Disallow: /*.gif$"], "/a.gif/b.gif", false],
  ["a dollar is the end", ["Disallow: /*.gif$"], "/a.gif?x", true],
  ["an escaped star is a star", ["Disallow: /a%2Ab"], "/axb", true],
  ["escapes match what they stand for", ["Disallow: /%62ar/ツ"], "/bar/%E3%83%84", false],
  ["so do brackets", ["Disallow: /*?filter["], "/shop?filter%5Bsize%5D=1", false],
])("%s", (_, lines, path, expected) => expect(forAll(...lines).allows(path)).toBe(expected));

test("a pattern matches what the same regular expression does", () => {
  const over = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  fc.assert(
    fc.property(over("a", "b", "*"), fc.constantFrom("", "$"), over("a", "b"), (pattern, end, path) => {
      const expression = new RegExp(`^/${pattern.replaceAll("*", ".*")}${end}`);
      expect(forAll(`Disallow: /${pattern}${end}`).allows(`/${path}`)).toBe(!expression.test(`/${path}`));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test("groups that name us are joined, and replace the one for everyone", () => {
  const robots = robotsOf(
    "\ufeffUser-agent: other\rUser-agent: CaseBook/2.0\r",
    "Sitemap: https://example.com/é.xml",
    "",
    "User-agent: third",
    "Disallow: /a",
    "User-agent: *",
    "Disallow: /",
    "Crawl-delay: 9",
    "User-agent: casebook-images",
    "Disallow: /c",
    "User-agent: casebook",
    "Crawl-delay: 0.5",
    "Disallow: /b",
  );
  expect(["/a", "/b", "/c"].map((path) => robots.allows(path))).toEqual([false, false, true]);
  expect(robots).toMatchObject({ delayMs: 500, sitemaps: ["https://example.com/é.xml"] });
});

test("500 KiB are read, and not the half of a rule that is cut there", () => {
  const robots = forAll(`#${"x".repeat(500 * 1024 - 40)}`, "Disallow: /a", "Disallow: /b/and/more");
  expect([robots.allows("/a"), robots.allows("/b/and")]).toEqual([false, true]);
});

test.each([
  [["NOINDEX, follow"], true, false],
  [["none"], true, true],
  [["otherbot: noindex", "casebook: nofollow"], false, true],
  [["max-image-preview: none, nofollow"], false, true],
])("the tags %j", (tags, noindex, nofollow) => expect(directivesOf(tags)).toEqual({ noindex, nofollow }));
