import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterSuite } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { linesOf, terminal, topOf } from "./testing.ts";

const { batch, file, said, directory, out } = terminal(afterSuite());
const gzip = (text) => gzipSync(Buffer.from(text, "latin1"));

test.each([
  ["CRLF", "b\r\na\r\nb\r\n"],
  ["a byte-order mark", "\xef\xbb\xbfb\na\nb\n"],
  ["no last newline", "b\na\nb"],
  ["empty lines", "\nb\n\r\na\n \t\r\nb\n\n"],
  ["gzip", gzip("\xef\xbb\xbfb\r\na\r\nb")],
  ["two gzip members", Buffer.concat([gzip("b\na"), gzip("\nb\n")])],
])("a file with %s gives the same answer", async (_, content) => {
  expect(await batch("top", file(content))).toBe("2\tb\n1\ta\n");
});

test("a file's last line does not run into the next file, and an empty file is no lines", async () => {
  expect(await batch("sort", file("b"), file(""), file("a"))).toBe("a\nb\n");
  expect([await batch("top", file("")), await batch("distinct", file(""))]).toEqual(["", "0\n"]);
});

test("a large gzip file gives what the plain one does", async () => {
  const text = await batch("generate", "urls", "--lines", "20k");
  expect(await batch("top", file(gzip(text)), "--memory", "10M")).toBe(topOf(text.trim().split("\n"), 100));
});

test.each([
  ["is damaged or cut short", gzip("some text\n".repeat(99)).subarray(0, -9)],
  ["is in UTF-16", Buffer.from("\ufeffa\n", "utf16le")],
  ["is compressed, and not by gzip", "\x28\xb5\x2f\xfd"],
  ["ends its lines with CR alone", "a\rb\r"],
])("a file that %s is refused", async (message, content) => {
  await expect(batch("top", file(content))).rejects.toThrow(message);
});

test("a file that cannot be read is named, with the reason", async () => {
  await expect(batch("top", join(directory, "none"))).rejects.toThrow(/^Cannot read .*none: no such file/);
  await expect(batch("top", directory)).rejects.toThrow("on a directory");
});

test.each([
  ["10M", 65_536],
  ["128M", 2 ** 20],
])("with %s, every tool takes a line of %d bytes, and no longer", async (memory, limit) => {
  const long = ["b", "a"].map((letter) => letter.repeat(limit));
  const padding = Array(Math.ceil(limit / 1000)).fill("c".repeat(999));
  const fits = file(`${long[0]}\r\n${long[1]}\n${linesOf(padding)}`);
  const run = (...args) => batch(...args, "--memory", memory, "--threads", "1");
  expect(await run("top", fits)).toBe(topOf([...long, ...padding], 3));
  expect(await run("intersect", fits, fits)).toBe(await run("sort", "-u", fits));
  expect(await run("member", fits, fits)).toBe(linesOf([...long, ...padding]));
  for (const over of [1, limit])
    await expect(run("sort", file(`a\n\n${"x".repeat(limit + over)}\nb\n`))).rejects.toThrow(
      new RegExp(`^Line 3 of .* over the limit of ${limit} bytes`),
    );
});

test("--field reads an access log, and says how many lines lack the field", async () => {
  const line = (address, path) =>
    `${address} - - [02/Jan/2027:16:55:50 +0000] "GET ${path} HTTP/1.1" 200 5 "-" "k6"`;
  const log = file(linesOf([line("::1", "/a"), line("10.0.0.1", "/b"), " \t", "  10.0.0.1\tcut short"]));
  expect(await batch("top", log, "--field", "1")).toBe("2\t10.0.0.1\n1\t::1\n");
  expect(await batch("top", log, "--field", "7")).toBe("1\t/a\n1\t/b\n");
  expect(said).toEqual([`Left out 1 of the lines of ${log}, which have no field 7.`]);
  expect(await batch("member", file("x /b\n"), log, "--field", "2,7")).toBe("/b\n");
});

test("a cell may be quoted, unless tabs part the cells", async () => {
  const table = 'id,name\n"1,0","Ada, ""A"" L"\n2,\n3,"Bo"\n4,Bo,more\n';
  expect(await batch("top", file(table, "people.csv"), "-f", "2", "--skip", "1")).toBe(
    '2\tBo\n1\tAda, "A" L\n',
  );
  expect(await batch("sort", file('1\t"a b\n'), "-f", "2", "-t", "tab")).toBe('"a b\n');
  await expect(batch("top", file('1;2\n3;"a\nb"\n'), "-f", "1", "-t", ";")).rejects.toThrow(
    /^Line 2 .* opens a quote/,
  );
});

test("blanks at the end of a line are part of its key, with a warning", async () => {
  const [clean, padded] = [file("a\nb\n"), file("a \r\nb\n")];
  expect(await batch("intersect", clean, padded)).toBe("b\n");
  expect(said).toEqual([expect.stringContaining("1 of the lines end in blanks")]);
  expect(await batch("intersect", clean, padded, "--field", "1")).toBe("a\nb\n");
});

test("the wrong separator does not pass in silence", async () => {
  const table = file("a;1\nb;2\n");
  await expect(batch("top", table, "--field", "2")).rejects.toThrow(
    "has a field 2: name what parts its fields",
  );
  await expect(batch("top", file("a;1\nb;2\nc;3,5\n", "prices.csv"), "-f", "2")).rejects.toThrow(
    "Most lines",
  );
  await batch("top", table, "--field", "1");
  expect(said.join()).toContain("is one field");
});

test.each(["1,5", "NaN", "0x10", "1e999", "12ms", ".", "\x1b[2J"])("%j is not a number", async (text) => {
  const { message } = await batch("quantile", file(`1\n\n${text}\n`)).catch((error) => error);
  expect(message).toMatch(/^Line 3 of .* has "[ -~]+", which is not a number/);
});

test("the median of an even count is the lower, and there is none of nothing", async () => {
  expect(await batch("quantile", file("4\n +1.50 \n.25e1\n-0\n"), "-q", "0,0.5,0.75,1")).toBe(
    "0\n1.5\n2.5\n4\n",
  );
  await expect(batch("quantile", file("\n"))).rejects.toThrow("There is no number");
});

test("words refuses text that is not UTF-8", async () => {
  await expect(batch("words", file("tea\ncaf\xe9\n"))).rejects.toThrow(/^Line 2 .* is not UTF-8/);
});

test("--approx is within a few standard errors, and spills nothing", async () => {
  const urls = file(await batch("generate", "urls", "-n", "50000"));
  const exact = await batch("distinct", urls);
  expect(
    Math.abs((await batch("distinct", urls, "--approx", "--memory", "10M", "--explain")) / exact - 1),
  ).toBeLessThan(0.05);
  expect(said.at(-1)).toContain("Passes: 1. Spilled: 0 bytes.");
});

test.each(["ipv4", "urls", "integers", "numbers", "text"])(
  "a sample of %s depends on its seed alone",
  async (kind) => {
    const sample = (seed) => batch("generate", kind, "--lines", "300", "--seed", seed);
    expect((await sample("1")).match(/\n/g)).toHaveLength(300);
    expect(await sample("1")).toBe(await sample("1"));
    expect(await sample("2")).not.toBe(await sample("1"));
  },
);

test("the output may be the input, through a link, and keeps its mode", async () => {
  const [target, link] = [file("b\na\n"), join(directory, "link")];
  chmodSync(target, 0o640);
  symlinkSync(target, link);
  await batch("sort", link, "-o", link);
  expect([
    readFileSync(target, "utf8"),
    statSync(target).mode & 0o777,
    lstatSync(link).isSymbolicLink(),
  ]).toEqual(["a\nb\n", 0o640, true]);
});

test("a failure leaves the output as it was, and no draft", async () => {
  await batch("sort", file("before\n"));
  await expect(batch("quantile", file("1\nx\n"))).rejects.toThrow("Line 2");
  expect(readFileSync(out, "utf8")).toBe("before\n");
  expect(readdirSync(directory).filter((name) => name.startsWith("."))).toEqual([]);
});

test.each([
  [["--memory", "9M"], "at least 10M"],
  [["--memory", "256"], "such as 256M"],
  [["-k", "0"], "whole number from 1"],
  [["--field", "1,2"], "one number"],
  [["-t", ","], "needs --field"],
  [["-f", "1", "-t", "::"], "one ASCII character"],
  [["-", "-"], "only once"],
])("top %j is refused", async (args, message) => {
  await expect(batch("top", file("a\n"), ...args)).rejects.toThrow(message);
});
