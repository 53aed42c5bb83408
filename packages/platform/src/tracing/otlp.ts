// Tracing on OpenTelemetry's SDK. Spans wait in a bounded queue, and are dropped if the receiver does not take them.
import type { IncomingMessage, RequestListener } from "node:http";
import { hostname } from "node:os";
import {
  type Attributes,
  defaultTextMapGetter,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  type Tracer,
} from "@opentelemetry/api";
import { W3CTraceContextPropagator } from "@opentelemetry/core";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import type { Request } from "express";
import type { Span, Tracing } from "./index.ts";

/** Probes come every second, and say nothing. */
const PROBE = /^\/(healthz|readyz|metrics)$/;
/** Short, because a service that is stopping waits for its last export. */
const EXPORT_TIMEOUT_MS = 3000;

const propagator = new W3CTraceContextPropagator();

/** A pattern, never a path: that may hold a sign-in code, or a user's words. */
const routeOf = (req: IncomingMessage & Partial<Pick<Request, "route">>): string =>
  String(req.route?.path ?? /^\/api\/[a-z]{1,32}\b/.exec(req.url ?? "")?.[0] ?? "other");

export class OtlpTracing implements Tracing {
  readonly #provider: BasicTracerProvider;
  readonly #tracer: Tracer;
  readonly #recorded = new WeakMap<IncomingMessage, string>();

  constructor(service: string, endpoint: string) {
    const url = `${endpoint.replace(/\/$/, "")}/v1/traces`;
    const exporter = new OTLPTraceExporter({ url, timeoutMillis: EXPORT_TIMEOUT_MS });
    this.#provider = new BasicTracerProvider({
      resource: resourceFromAttributes({
        "service.name": service,
        "host.name": hostname(),
        "process.pid": process.pid,
      }),
      spanProcessors: [new BatchSpanProcessor(exporter, { scheduledDelayMillis: 1000 })],
    });
    this.#tracer = this.#provider.getTracer("casebook");
  }

  requests(listener: RequestListener): RequestListener {
    return (req, res) => {
      if (PROBE.test(req.url ?? "")) return listener(req, res);
      const { method = "", headers } = req;
      const { span, trace, end } = this.#start(method, SpanKind.SERVER, headers.traceparent, {});
      headers.traceparent = trace;
      if (span.isRecording()) this.#recorded.set(req, trace);
      res.once("close", () => {
        const [route, status] = [routeOf(req), res.statusCode];
        span.updateName(`${method} ${route}`).setAttributes({
          "http.request.method": method,
          "http.route": route,
          "http.response.status_code": res.headersSent ? status : undefined,
        });
        end(status >= 500);
      });
      listener(req, res);
    };
  }

  of(req: IncomingMessage): string | undefined {
    return this.#recorded.get(req);
  }

  publishing(parent: string, topic: string): Span {
    return this.#start(`send ${topic}`, SpanKind.PRODUCER, parent, { "messaging.destination.name": topic });
  }

  handling(parent: string, topic: string, group: string): Span {
    const attributes = { "messaging.destination.name": topic, "messaging.consumer.group.name": group };
    return this.#start(`process ${topic}`, SpanKind.CONSUMER, parent, attributes);
  }

  stop(): Promise<void> {
    return this.#provider.shutdown().catch(() => {});
  }

  /** A parent that is missing or malformed begins a new trace. */
  #start(name: string, kind: SpanKind, traceparent: unknown, attributes: Attributes) {
    const parent = propagator.extract(ROOT_CONTEXT, { traceparent }, defaultTextMapGetter);
    const span = this.#tracer.startSpan(name, { kind, attributes }, parent);
    const { traceId, spanId, traceFlags } = span.spanContext();
    return {
      span,
      trace: `00-${traceId}-${spanId}-0${traceFlags & 1}`,
      end(error?: unknown) {
        if (error) span.setStatus({ code: SpanStatusCode.ERROR });
        span.end();
      },
    };
  }
}
