// A route is declared once. Validation, the typed client and the OpenAPI document all read it from here.
import { z } from "zod";

export interface Route {
  method: "get" | "post" | "put" | "patch" | "delete";
  path: string;
  summary: string;
  /** There is no default, so that no route is open by oversight. */
  access: "public" | "user" | "operator";
  /** Whether the route honours an `Idempotency-Key` header. */
  idempotent?: boolean;
  status?: number;
  /** For a JSON body that may be larger than most. */
  maxBodyKb?: number;
  /** Plain bytes in place of JSON: the handler reads them from `req`, or writes them to `res`, itself. */
  bytes?: "in" | "out";
  params: z.ZodType;
  query: z.ZodType;
  body: z.ZodType;
  response: z.ZodType;
}

/** Stands for a part that a route does not have. */
export const absent: z.ZodType = z.unknown();

type Part = "params" | "query" | "body" | "response";

/** Returns the function with which a service declares its routes, all under `/api/<service>`. */
export function routesOf(service: string) {
  return <Spec extends Omit<Route, Part> & Partial<Pick<Route, Part>>>(spec: Spec) => ({
    params: absent,
    query: absent,
    body: absent,
    response: absent,
    ...spec,
    path: `/api/${service}${spec.path}`,
  });
}
