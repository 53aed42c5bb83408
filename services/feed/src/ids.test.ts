import fc from "fast-check";
import { expect, test } from "vitest";
import { Ids, packedIds } from "./ids.ts";

const id = fc.bigInt({ min: 0n, max: 2n ** 63n - 1n });

test("after a trip through JSON, a set answers as a plain list does", () => {
  const property = fc.property(fc.array(id), id, (list, probe) => {
    const ids = packedIds.parse(JSON.parse(JSON.stringify(Ids.of(list))));
    for (const asked of [probe, ...list]) expect(ids.has(asked)).toBe(list.includes(asked));
    expect(ids.newest({ before: probe, after: -1n, count: 100 })).toEqual(
      [...new Set(list)].filter((other) => other < probe).sort((a, b) => Number(b - a)),
    );
  });
  fc.assert(property, { seed: 1 });
});
