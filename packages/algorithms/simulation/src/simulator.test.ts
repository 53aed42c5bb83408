import { expect, test } from "vitest";
import { channel, forever, procedure, Simulator, Unanswered } from "./index.ts";

async function arrivals(seed) {
  const world = new Simulator(seed);
  world.weather = { loss: 0.2, repeats: 0.2, stragglers: 0.2, delayMs: 1, longDelayMs: 50 };
  const heard = [];
  channel(world.boot("b"), "numbers", (_from, number) => heard.push(number));
  const send = channel(world.boot("a"), "numbers", () => {});
  for (let number = 0; number < 100; number++) world.after(number, () => send("b", number));
  await world.runFor(200);
  return heard;
}

test("messages are lost, repeated and reordered, in the same way for the same seed", async () => {
  const heard = await arrivals(1);
  expect(new Set(heard).size).toBeLessThan(Math.min(100, heard.length));
  expect(heard).not.toEqual(heard.toSorted((a, b) => a - b));
  expect(await arrivals(1)).toEqual(heard);
  expect(await arrivals(2)).not.toEqual(heard);
});

test("a call is answered, or times out across a partition or after a crash", async () => {
  const world = new Simulator(1);
  const [double] = ["a", "b"].map((name) =>
    procedure(world.boot(name), "double", 100, (number) => 2 * number),
  );
  expect(await world.run(double("b", 4))).toBe(8);
  world.connects = (from) => from !== "b";
  await expect(world.run(double("b", 4))).rejects.toThrow(Unanswered);
  world.connects = () => true;
  world.crash("b");
  await expect(world.run(double("b", 4))).rejects.toThrow("b did not answer");
});

test("a crash stops a node's timers, its clock can be skewed, and its faults end the run", async () => {
  const world = new Simulator(1);
  const [a, b] = [world.boot("a"), world.boot("b")];
  let runs = 0;
  void forever(a, 10, () => runs++);
  world.after(35, () => world.crash("a"));
  world.skewMs.set("b", -500);
  await world.runFor(100);
  expect([runs, a.nowMs() - b.nowMs()]).toEqual([3, 500]);
  void forever(b, 10, () => Promise.reject(new Error("A bug")));
  await expect(world.runFor(100)).rejects.toThrow("A bug");
});
