import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { scratchDirectory } from "@casebook/platform/servers";
import { afterTest } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { readPhraseFile } from "./read.ts";

async function read(name, content, choices) {
  const path = join(scratchDirectory(afterTest), name);
  await writeFile(path, content);
  const rows = [];
  for await (const { text, count } of (await readPhraseFile(path, choices)).phrases) rows.push([text, count]);
  return rows;
}

const ROWS = [
  ["café, Paris", 1200],
  ["数组", 7],
  ["2024", 3],
];
const TABS = "café, Paris\t1200\n数组\t7\n2024\t3\n";
const COMMAS = '"café, Paris",1200\n数组,7\n2024,3\n';

test.each([
  ["tabs", "a.txt", TABS],
  ["commas", "a.txt", COMMAS],
  ["spaces round the tabs", "a.txt", TABS.replaceAll("\t", " \t ")],
  ["a header", "a.csv", ` Search Term ,COUNT\n${COMMAS}`],
  ["a byte-order mark and CRLF", "a.csv", `\ufeffphrase,count\n${COMMAS}`.replaceAll("\n", "\r\n")],
  ["UTF-16", "a.txt", Buffer.from(`\ufeff${TABS}`.replaceAll("\n", "\r\n"), "utf16le")],
  ["semicolons", "a.CSV", "query;count\ncafé, Paris;1 200\n数组;7,0\n2024;3"],
  ["a declared separator", "a.csv", `sep=;\n${TABS.replaceAll("\t", ";")}`],
  ["titles and empty rows", "a.csv", `Top searches,\nExported 1 May,\n,\nphrase,count\n\n${COMMAS},\n \n`],
  ["a title and no header", "a.tsv", `Top searches\n\n${TABS}`],
  [
    "other columns",
    "a.csv",
    'Rank,Hits,Country,Query,\n1,"1,200",FR,"café, Paris",\n2,7.00,CN,数组,\n3,３,US,2024,',
  ],
  ["a total", "a.csv", `phrase,count\n${COMMAS}Total,1210\n`],
  ["an exponent", "a.tsv", TABS.replace("1200", "1.2E+03")],
])("a file with %s reads as a clean one", async (_, name, content) => {
  expect(await read(name, content)).toEqual(ROWS);
});

test("plain lines keep their commas and quotes, and a word that could be a header", async () => {
  const lines = ["paris, france", '"exact phrase" search', "query", "1,000 ways", "total"];
  expect(await read("a.txt", lines.join("\n"))).toEqual(lines.map((line) => [line, 1]));
});

test("a count may be missing, and a total that is not last is a phrase", async () => {
  expect((await read("a.tsv", "a\nb\t2\ntotal\t3\nc\t")).flat()).toEqual([
    "a",
    1,
    "b",
    2,
    "total",
    3,
    "c",
    1,
  ]);
});

test("columns can be chosen by name or by number", async () => {
  const content = "Jahr;Begriff;Anzahl\n2020;Wetter;12\n";
  expect(await read("a.csv", content, { phraseColumn: "begriff", countColumn: "3" })).toEqual([
    ["Wetter", 12],
  ]);
  expect(await read("a.csv", content, { phraseColumn: "Begriff", countColumn: "none" })).toEqual([
    ["Wetter", 1],
  ]);
});

test.each([
  ["a,1\n\nb,2\nc,many", 'Line 4: the count "many" is not a count'],
  ["a,1\nb,-2", 'Line 2: the count "-2"'],
  ["a,1\nb,2.5", 'Line 2: the count "2.5" is not a whole number'],
  ["a,1\nb,1.200", 'Line 2: the count "1.200" could be thousands or a fraction'],
  ["phrase,count\n,4", 'Line 2: the phrase "" must hold something visible'],
  ["phrase,count\na,1\nb,1,200", 'Line 3: the cell "200" is beyond the last column'],
  ['a,1\nb,2\n"c,3\nd,4', "Line 3 has a quote that is never closed"],
  ['a,1\n"b,2\nc",3', "Line 2: the phrase .* runs over several lines"],
  ['phrase,note,count\na,"two\nlines",1\nb,,x', "Line 4: the count"],
  [`a,1\n${"b".repeat(257)},2`, "Line 2: the phrase .* is over 256 characters"],
  [Buffer.from("a,1\ncafé,2", "latin1"), "Line 2: the phrase .* is not UTF-8"],
  ["Begriff,Anzahl\na,1", "Line 1: .* if this is a header, give --phrase-column"],
  ["a,b,1\nc,d,2", "Line 1 has several columns .* --phrase-column"],
  ["id,phrase\n1,a\n2,b", 'Line 1: is "id" the counts'],
  ["Top searches\na,1\nb,2\nc,3", "Line 1 has no count, unlike the rows below"],
  ["phrase,count\n", "holds no phrases"],
  ["", "holds no phrases"],
])("%j is refused: %s", async (content, message) => {
  await expect(read("a.csv", content)).rejects.toThrow(new RegExp(message));
});

test("a column or a file that is not there is named", async () => {
  await expect(read("a.csv", "phrase,count\na,1", { countColumn: "Hits" })).rejects.toThrow(
    'no column "Hits"',
  );
  await expect(readPhraseFile("/no/such.csv")).rejects.toThrow("There is no file at /no/such.csv");
});
