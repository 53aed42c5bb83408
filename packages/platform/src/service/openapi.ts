// The OpenAPI 3.1 document of a service, derived from its declared routes.
import { z } from "zod";
import { problemDocument, type Route } from "../api/index.ts";
import { absent } from "../api/route.ts";

const content = (schema: z.ZodType, io: "input" | "output", type = "application/json") => ({
  [type]: { schema: z.toJSONSchema(schema, { io }) },
});

const BYTES = { "application/octet-stream": {} };

function parameters(schema: z.ZodType, place: "path" | "query") {
  const { properties = {}, required = [] } = z.toJSONSchema(schema, { io: "input" });
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: place,
    required: required.includes(name),
    schema,
  }));
}

function operation(route: Route) {
  const idempotencyKey = {
    name: "Idempotency-Key",
    in: "header",
    schema: { type: "string", maxLength: 255 },
  };
  const sent = route.body === absent ? undefined : content(route.body, "input");
  const answered = route.response === absent ? undefined : content(route.response, "output");
  const request = route.bytes === "in" ? BYTES : sent;
  const response = route.bytes === "out" ? BYTES : answered;
  return {
    summary: route.summary,
    description: `Access: ${route.access}.`,
    security: route.access === "public" ? [] : [{ token: [] }],
    parameters: [
      ...parameters(route.params, "path"),
      ...parameters(route.query, "query"),
      ...(route.idempotent ? [idempotencyKey] : []),
    ],
    requestBody: request && { required: true, content: request },
    responses: {
      [response ? (route.status ?? 200) : 204]: { description: "Done", content: response },
      default: {
        description: "A problem",
        content: content(problemDocument, "output", "application/problem+json"),
      },
    },
  };
}

export function openApi(service: string, routes: Route[]) {
  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, "{$1}");
    paths[path] = { ...paths[path], [route.method]: operation(route) };
  }
  return {
    openapi: "3.1.0",
    info: { title: `Casebook ${service}`, version: "1" },
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    paths,
  };
}
