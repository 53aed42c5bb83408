import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory } from "@casebook/platform/servers";
import { afterTest } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { readEdgeList } from "./edge-list.ts";

async function follows(content, options) {
  const file = join(scratchDirectory(afterTest), "graph");
  writeFileSync(file, content);
  const { handles, edges } = await readEdgeList(file, { prefix: "n", ...options });
  return edges.map((place) => handles[place]).join(" ");
}

test.each([
  ["plain", "1 2\n3 1\n"],
  ["tabs, comments and a loop", "# A graph\n% of three\n1\t2\n\n2\t2\n3\t1"],
  ["a spreadsheet's", '\ufeffFriends;\r\n;\r\nSource;Target\r\n"1";"2"\r\n03;1.0\r\n;\r\n'],
  ["a title and an unknown header", "My graph\nwho,whom\n1, 2\n3, 1\n"],
  ["weights and ragged spaces", "  1   2  0.5\n3 1 7 \n"],
  ["columns in another order", "id,target,weight,source\n0,2,9,1\n1,1,9,3\n"],
  ["semicolons and decimal commas", "source;weight;target\n1;0,5;2\n3;1,5;1\n"],
  ["commas and a label with a semicolon", "source,label,target\n1,a;7,2\n3,b|4,1\n"],
  ["spaces under a title with a comma", "Friends, 2005\n1 2\n3 1\n"],
  ["NumPy's", "1.000e+00 2.000e+00\n3E+00 1.000e+00\n"],
  ["Matrix Market", "%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n3 1\n"],
  ["UTF-16", Buffer.from("\ufeff1\t2\r\n3\t1\r\n", "utf16le")],
])("the same graph is read from a file that is %s", async (_, content) => {
  expect(await follows(content)).toBe("n1 n2 n3 n1");
});

test("names are handles, and a line can stand for both directions", async () => {
  expect(await follows("follower,followee\nAnn,bob\n", { mutual: true })).toBe("ann bob bob ann");
  expect(await follows("ann bob\nbob cat\n")).toBe("ann bob bob cat");
});

test.each([
  ["1 2\n3\n", "Line 2 has one column"],
  ["1 2\n3 x\n4 5\n6 7\n", 'Line 2 has "x"'],
  ["from,to\nNaN,1\n2,3\n", 'Line 2 has "NaN"'],
  ["1,2\n#REF!,3\n", 'Line 2 has "#REF!"'],
  ["1;2\n1,200;3\n", 'Line 2 has "1,200"'],
  ["1,2\n1.2E+11,3\n", 'Line 2 has "1.2E+11"'],
  ["ann,b b\n", 'Line 1: "b b" cannot be a handle'],
  ["# nothing\n", "holds no edge"],
  ["1".repeat(20_000), "cannot be read"],
])("a bad file is refused with its cause (%#)", async (content, message) => {
  await expect(follows(content)).rejects.toThrow(message);
});

test("a file that is not there is named", async () => {
  const file = join(scratchDirectory(afterTest), "absent");
  await expect(readEdgeList(file, { prefix: "n" })).rejects.toThrow(`${file} cannot be read`);
});
