import fc from "fast-check";
import { expect, test } from "vitest";
import { Body } from "./bodies.ts";
import { recycle, toJson } from "./json.ts";

const post = fc.record({
  text: fc.oneof(fc.string({ unit: "grapheme" }), fc.constant("字".repeat(4000))),
  liked: fc.boolean(),
});

test("a page is what JSON.stringify makes, whatever its buffer held before", () => {
  const property = fc.property(fc.array(post), (posts) => {
    const shown = posts.map(({ text, liked }) => ({
      body: new Body({ authorId: "1", json: JSON.stringify({ text, liked: false }) }),
      liked,
    }));
    const [page, other] = [toJson("[", shown, "]"), toJson("{", [], "}")];
    expect(String(page)).toBe(JSON.stringify(posts));
    for (const json of [page, other]) recycle(json);
  });
  fc.assert(property, { seed: 1 });
});
