import { expect, test } from "vitest";
import { hostOf, normalize, siteOf } from "./urls.ts";

test.each([
  ["HTTP://Example.COM:80", "http://example.com/"],
  ["../a/./b/../c#part", "https://example.com/a/c"],
  ["/%7euser/%2f%c3%a9/é", "https://example.com/~user/%2F%C3%A9/%C3%A9"],
  ["?b=2&utm_source=x&a=9&a=1&&gclid=1", "https://example.com/dir/page?a=9&a=1&b=2"],
  ["?", "https://example.com/dir/page"],
  ["\n //bücher.example/x ", "https://xn--bcher-kva.example/x"],
  ["mailto:a@example.com", undefined],
  ["javascript:void(0)", undefined],
  ["https://user:secret@example.com/", undefined],
  ["http://[", undefined],
  [`/${"x".repeat(2048)}`, undefined],
])("%j is %s", (link, expected) => {
  expect(normalize(link, "https://example.com/dir/page")).toBe(expected);
  if (expected) expect(normalize(expected)).toBe(expected);
});

test("a site's two schemes share a host, and its www is the same site, but another port is neither", () => {
  expect(["http://a/", "https://a/", "http://a:81/"].map(hostOf)).toEqual(["a", "a", "a:81"]);
  expect(siteOf("https://www.a.example").sort()).toEqual([
    "http://a.example",
    "http://www.a.example",
    "https://a.example",
    "https://www.a.example",
  ]);
  expect(siteOf("http://a.example:81")).toEqual(["http://a.example:81"]);
});
