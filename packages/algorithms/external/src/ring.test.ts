// The ring between real threads is tested by the batch tools, and by their lab.
import { expect, test } from "vitest";
import { SharedRing } from "./ring.ts";

test("a slot is read only once it is published, even if a later one was published first", () => {
  const ring = SharedRing.create(4, 1);
  const other = new SharedRing(ring.buffer);
  const [slow, quick] = [ring.claim(), other.claim()];
  other.slot(quick)[0] = 2;
  other.publish(quick);
  const first = ring.take();
  expect(ring.awaitFull(first, 0)).toBe(false);
  ring.slot(slow)[0] = 1;
  ring.publish(slow);
  expect([first, ring.take()].map((ticket) => ring.awaitFull(ticket, 0) && ring.slot(ticket)[0])).toEqual([
    1, 2,
  ]);
});

test("a producer waits for the slot that it would overwrite, lap after lap", () => {
  const ring = SharedRing.create(2, 1);
  for (const ticket of [ring.claim(), ring.claim()]) ring.publish(ticket);
  for (let lap = 0; lap < 5; lap++) {
    const ticket = ring.claim();
    expect(ring.awaitFree(ticket, 0)).toBe(false);
    ring.release(ring.take());
    expect(ring.awaitFree(ticket, 0)).toBe(true);
    ring.publish(ticket);
  }
});

test.each([0, 1, 6])("a ring of %d slots is refused", (slots) => {
  expect(() => SharedRing.create(slots, 8)).toThrow(RangeError);
});
