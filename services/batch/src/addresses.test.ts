import { isIPv4 } from "node:net";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseAddress, parsed, writeAddress } from "./addresses.ts";

function parse(text, after = "1.2.3.4.") {
  const bytes = Uint8Array.from(Buffer.from(text + after, "latin1"));
  return parseAddress(new DataView(bytes.buffer), 0, text.length) ? parsed[0] >>> 0 : undefined;
}

test("it takes what Node takes for an address, whatever follows, and prints it back the same", () => {
  const edited = fc
    .tuple(
      fc.ipV4(),
      fc.nat(15),
      fc.nat(2),
      fc.string({ unit: fc.constantFrom(..."0159.q>\0\xb1"), maxLength: 2 }),
    )
    .map(([text, at, dropped, added]) => text.slice(0, at) + added + text.slice(at + dropped));
  const property = fc.property(
    edited,
    fc.constantFrom("\n".repeat(8), "1.2.3.4.", ".".repeat(8)),
    (text, after) => {
      const address = parse(text, after);
      expect(address !== undefined).toBe(isIPv4(text));
      const view = new DataView(new ArrayBuffer(16));
      if (isIPv4(text))
        expect(Buffer.from(view.buffer, 0, writeAddress(address, view, 0)).toString()).toBe(text);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 5000 });
});

test("every number is taken in every place", () => {
  const all = Array.from({ length: 256 }, (_, n) => parse(Array(4).fill(n).join(".")));
  expect(new Set(all.filter((address) => address !== undefined)).size).toBe(256);
});

test("addresses are in the byte order of their text", () => {
  const property = fc.property(fc.array(fc.ipV4(), { size: "medium" }), (all) => {
    expect(all.toSorted((a, b) => parse(a) - parse(b))).toEqual(all.toSorted());
  });
  fc.assert(property, { seed: 1 });
});
