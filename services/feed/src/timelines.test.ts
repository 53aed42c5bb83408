import { sandbox } from "@casebook/platform/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Ids } from "./ids.ts";
import { CAP, Timelines } from "./timelines.ts";

const { redis, flushRedis } = await sandbox();
const timelines = new Timelines(redis, { confirm: (named) => named }, 60);
let readers = 0;
const newReader = () => ({ id: String(++readers), version: 1, generation: "g" });
const push = (reader, ...ids) =>
  timelines.push(
    "g",
    ids.map((id) => [reader.id, id]),
  );
const held = async (reader) => (await timelines.read(reader))?.ids.newest();
const range = (count) => Array.from({ length: count }, (_, i) => BigInt(i + 1));

test("whatever order IDs arrive in, a timeline stays capped and holds all that are above its floor", async () => {
  const anyId = fc.bigInt({ min: 1n, max: 2n ** 63n - 1n });
  const nearby = fc.bigInt({ min: 2n ** 60n - 5000n, max: 2n ** 60n + 5000n });
  const ids = fc.oneof(...[anyId, nearby].map((id) => fc.array(id, { maxLength: 3 * CAP, size: "max" })));
  const property = fc.asyncProperty(ids, async (ids) => {
    const reader = newReader();
    await timelines.rebuild(reader, async () => Ids.of([]));
    await push(reader, ...ids);
    const run = await timelines.read(reader);
    expect(ids.filter((id) => id > run.floor && !run.ids.has(id))).toEqual([]);
    expect(run.floor === 0n || ids.slice(0, -CAP).includes(run.floor)).toBe(true);
    expect(run.ids.size).toBeLessThanOrEqual(1.2 * CAP);
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test("a push during a rebuild is kept, and the key proves nothing until the rebuild ends", async () => {
  const reader = newReader();
  await timelines.rebuild(reader, async () => {
    await push(reader, 2n);
    expect(await held(reader)).toBeUndefined();
    return Ids.of([1n]);
  });
  expect(await held(reader)).toEqual([2n, 1n]);
  expect(await held({ ...reader, version: 2 })).toBeUndefined();
});

test.each([
  ["evicted", async (reader) => flushRedis().then(() => push(reader, 2n))],
  ["trimmed", (reader) => push(reader, ...range(2 * CAP))],
])("a rebuild whose catcher was %s leaves no timeline", async (_, meanwhile) => {
  const reader = newReader();
  await timelines.rebuild(reader, () => meanwhile(reader).then(() => Ids.of([1n])));
  expect(await held(reader)).toBeUndefined();
});

test("a slow rebuild does not overwrite a quicker one", async () => {
  const reader = newReader();
  await timelines.rebuild(reader, async () => {
    await timelines.rebuild(reader, async () => Ids.of([1n, 2n]));
    await push(reader, 3n);
    return Ids.of([1n]);
  });
  expect(await held(reader)).toEqual([3n, 2n, 1n]);
});
