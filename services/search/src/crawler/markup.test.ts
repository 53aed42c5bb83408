import { expect, test } from "vitest";
import { readPage, readSitemap } from "./markup.ts";

const read = (html) => readPage(Buffer.from(html), "text/html");

test("scripts, styles and menus are left out, but a menu's links are followed", () => {
  const page =
    read(`<title> A &amp;\n B </title><style>p {}</style><script>if (a < b) "<p>no"</script><base href="/x/">
    <nav><a href="one">Menu</a></nav><ul role="navigation"><li>Menu</ul><svg><title>Icon</title></svg><p hidden>No</p>
    <h1>Head</h1><p>Un<b>broken</b><p>next<br>line\0 &lt;b&gt; <a rel="ugc NoFollow" href="two">x</a><!-- no -->`);
  expect(page).toMatchObject({
    title: "A & B",
    text: "Head Unbroken next line <b> x",
    links: ["one"],
    base: "/x/",
  });
});

test("without a title, the first heading serves", () => {
  expect(read("<h1>First</h1><h1>Second</h1>").title).toBe("First");
});

test("neither a wrapped line nor a reading parts a Japanese word, but a paragraph does", () => {
  expect(read("<p><ruby>東<rt>とう</rt></ruby>京\n  都</p>\n<p>大阪</p>").text).toBe("東京都 大阪");
});

const meta = (label) => Buffer.from(`<meta charset="${label}">`).toString("hex");

test.each([
  ["the header", "text/html; charset=Shift_JIS", "938c8b9e", "東京"],
  ["a meta tag", "text/html", `${meta("gb2312")}bbbab4e6`, "缓存"],
  ["the header before the tag", 'text/html; charset="koi8-r"', `${meta("utf-8")}cdc9d2`, "мир"],
  ["a byte order mark before the header", "text/html; charset=latin1", "fffee900", "é"],
  ["Latin-1 as browsers mean it", "text/plain; charset=iso-8859-1", "803c623e", "€<b>"],
  ["nothing, in UTF-8", undefined, "c3a9", "é"],
  ["nothing, in an older encoding", "text/html; charset=nonsense", "e9", "é"],
])("the encoding is taken from %s", (_, type, hex, text) => {
  const page = readPage(Buffer.from(hex, "hex"), type);
  expect([page.text, readPage(Buffer.from(hex, "hex"), page.contentType).text]).toEqual([text, text]);
});

test("a page that is nested without end is read as far as the limit", () => {
  expect(read(`before${"<div>".repeat(1e6)}after`).text).toBe("before");
});

test.each([
  ["<urlset><url><loc>/a?b&amp;c</loc><image:loc>/i</image:loc></url></urlset>", ["/a?b&c"], []],
  ["\ufeff<?xml?><sitemapindex><sitemap><loc><![CDATA[/s]]></loc></sitemap></sitemapindex>", [], ["/s"]],
  ["http://a/1\r\n\r\nhttp://a/2", ["http://a/1", "http://a/2"], []],
])("the sitemap %j", (source, pages, sitemaps) =>
  expect(readSitemap(Buffer.from(source))).toEqual({ pages, sitemaps }),
);
