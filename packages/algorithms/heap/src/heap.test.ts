import fc from "fast-check";
import { expect, test } from "vitest";
import { Heap } from "./heap.ts";

const ascending = (a, b) => a - b;

test("under any mix of pushes, pops and replacements, it behaves as a sorted list", () => {
  const step = fc.tuple(fc.constantFrom("push", "push", "pop", "replace"), fc.integer({ min: -9, max: 9 }));
  const property = fc.property(fc.array(step, { size: "medium" }), (steps) => {
    const heap = new Heap(ascending);
    const model = [];
    for (const [action, item] of steps) {
      expect(heap[action](item)).toBe(action === "push" ? undefined : model.shift());
      if (action !== "pop") model.push(item);
      model.sort(ascending);
      expect([heap.peek(), heap.size]).toEqual([model[0], model.length]);
    }
    expect(heap.sorted()).toEqual(model);
  });
  fc.assert(property, { seed: 1 });
});
