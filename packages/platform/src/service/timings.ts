// How long requests take, as a Prometheus histogram. It counts in plain arrays: prom-client's own sorts and joins
// the labels at every observation, which a redirect cannot afford.
import type { RequestHandler } from "express";
import { Counter, type Registry } from "prom-client";

const NAME = "http_request_duration_seconds";
const BOUNDS_MS = [
  0.25,
  0.5,
  1,
  2.5,
  5,
  10,
  25,
  50,
  100,
  250,
  500,
  1000,
  2500,
  5000,
  Number.POSITIVE_INFINITY,
];

/** The route of any request that asks to be held, whose time says nothing about the service's speed. */
export const LONG_POLL = "long poll";
export const isLongPoll = (url = "") => url.includes("wait=") && /[?&]wait=/.test(url);

/** Notes one answer. `beganMs` is from `performance.now()`. */
export type Timer = (status: number, beganMs: number) => void;

interface Series {
  labels: { method: string; route: string; status: number };
  counts: number[];
  sumMs: number;
}

export class Timings extends Counter {
  readonly type = "histogram";
  readonly #timers = new Map<string, Timer>();
  readonly #series: Series[] = [];

  constructor(registry: Registry) {
    super({ name: NAME, help: "Time to answer a request", registers: [registry] });
  }

  /** `route` is a pattern, never a path, which would make a series of every URL that anyone sends. */
  timer(method: string, route: string): Timer {
    const key = `${method} ${route}`;
    const timer = this.#timers.get(key) ?? this.#newTimer(method, route);
    this.#timers.set(key, timer);
    return timer;
  }

  /** Times what goes through Express. A path that skips it takes a `timer`. */
  readonly middleware: RequestHandler = (req, res, next) => {
    const began = performance.now();
    res.on("finish", () => {
      const route = isLongPoll(req.url) ? LONG_POLL : String(req.route?.path ?? "other");
      this.timer(req.method, route)(res.statusCode, began);
    });
    next();
  };

  override async get() {
    const values = this.#series.flatMap(({ labels, counts, sumMs }) => {
      let total = 0;
      const buckets = BOUNDS_MS.map((ms, i) => {
        total += counts[i] ?? 0;
        const le = Number.isFinite(ms) ? ms / 1000 : "+Inf";
        return { metricName: `${NAME}_bucket`, labels: { le, ...labels }, value: total };
      });
      return [
        ...buckets,
        { metricName: `${NAME}_sum`, labels, value: sumMs / 1000 },
        { metricName: `${NAME}_count`, labels, value: total },
      ];
    });
    return { ...(await super.get()), values };
  }

  #newTimer(method: string, route: string): Timer {
    const byStatus = new Map<number, Series>();
    return (status, beganMs) => {
      let series = byStatus.get(status);
      if (!series) {
        series = { labels: { method, route, status }, counts: BOUNDS_MS.map(() => 0), sumMs: 0 };
        byStatus.set(status, series);
        this.#series.push(series);
      }
      const ms = performance.now() - beganMs;
      const bucket = BOUNDS_MS.findIndex((bound) => ms <= bound);
      series.counts[bucket] = (series.counts[bucket] ?? 0) + 1;
      series.sumMs += ms;
    };
  }
}
