import { Histogram, Registry } from "prom-client";
import { expect, onTestFinished, test, vi } from "vitest";
import { isLongPoll, Timings } from "./timings.ts";

test("timings read exactly as the library's own histogram would", async () => {
  const clock = vi.spyOn(performance, "now").mockReturnValue(100_000);
  onTestFinished(() => clock.mockRestore());
  const [ours, theirs] = [new Registry(), new Registry()];
  const timings = new Timings(ours);
  const histogram = new Histogram({
    name: "http_request_duration_seconds",
    help: "Time to answer a request",
    labelNames: ["method", "route", "status"],
    buckets: [0.25, 0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000].map((ms) => ms / 1000),
    registers: [theirs],
  });
  for (const [status, ms] of [
    [200, 0],
    [200, 250],
    [404, 125],
    [200, 8000],
    [200, 500],
  ]) {
    timings.timer("GET", "/a/:b")(status, 100_000 - ms);
    histogram.observe({ method: "GET", route: "/a/:b", status }, ms / 1000);
  }
  expect(await ours.metrics()).toBe(await theirs.metrics());
});

test("a long poll is one that asks to wait", () => {
  expect(["/sync?wait=5", "/sync?a=1&wait=5", "/sync?await=5", "/sync"].map(isLongPoll)).toEqual([
    true,
    true,
    false,
    false,
  ]);
});
