// Traces, sent to an OTLP receiver. Requests and events travel in batches, so no ambient context could say whose
// work is whose. A trace is passed by hand instead, as a W3C `traceparent`: in a header, a row or an event.
import type { IncomingMessage, RequestListener } from "node:http";
import type { Defer } from "../flow/index.ts";

export interface Span {
  /** For what follows from this work. */
  trace: string;
  end(error?: unknown): void;
}

export interface Tracing {
  /** Gives each request a span, and puts that in its `traceparent` header, for a proxy to pass on. */
  requests(listener: RequestListener): RequestListener;
  /** The span of a request, if it is being recorded. */
  of(req: IncomingMessage): string | undefined;
  publishing(parent: string, topic: string): Span;
  handling(parent: string, topic: string, group: string): Span;
}

/** Without an endpoint there is no tracing, and none of its code is loaded. */
export async function openTracing(service: string, endpoint: string | undefined, defer: Defer) {
  if (!endpoint) return undefined;
  const tracing = new (await import("./otlp.ts")).OtlpTracing(service, endpoint);
  defer(() => tracing.stop());
  return tracing;
}

/** Ends the spans when the work that they share does, and as it does. */
export async function within(spans: Span[], work: () => Promise<unknown>): Promise<void> {
  try {
    await work();
  } catch (error) {
    for (const span of spans) span.end(error);
    throw error;
  }
  for (const span of spans) span.end();
}
