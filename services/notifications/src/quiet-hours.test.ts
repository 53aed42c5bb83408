import { expect, test } from "vitest";
import { quietForMs } from "./quiet-hours.ts";

test.each([
  ["before they begin", "22:00-07:00 Europe/Paris", "2027-01-10T20:59Z", 0],
  ["as they begin", "22:00-07:00 Europe/Paris", "2027-01-10T21:00Z", 9],
  ["after midnight", "22:00-07:00 Europe/Paris", "2027-01-11T05:30Z", 0.5],
  ["as they end", "22:00-07:00 Europe/Paris", "2027-01-11T06:00Z", 0],
  ["within one day, in a zone of odd offset", "13:00-15:00 Asia/Kathmandu", "2027-01-10T08:00Z", 1.25],
  ["on a night that is an hour short", "22:00-07:00 Europe/Paris", "2027-03-27T21:00Z", 8],
  ["on a night that is an hour long", "22:00-07:00 Europe/Paris", "2027-10-30T20:00Z", 10],
  ["when their end is skipped", "22:00-02:30 Europe/Paris", "2027-03-28T00:00Z", 1.5],
  ["before the first of two ends", "22:00-02:30 Europe/Paris", "2027-10-31T00:00Z", 0.5],
  ["between the two", "22:00-02:30 Europe/Paris", "2027-10-31T01:15Z", 0.25],
])("%s", (_, hours, now, left) => {
  const [from, until, timeZone] = hours.split(/[- ]/);
  expect(quietForMs({ from, until, timeZone }, Date.parse(now)) / 3_600_000).toBe(left);
});
