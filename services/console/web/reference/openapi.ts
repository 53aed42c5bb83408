// The parts of a service's OpenAPI document that the reference shows, and a JSON Schema in a few words.
import { problemOf } from "@casebook/platform/api";
import type { z } from "zod";

export type Schema = z.core.JSONSchema.JSONSchema;
type Content = Record<string, { schema?: Schema }>;

export interface Operation {
  summary: string;
  description: string;
  parameters: { name: string; in: string; required?: boolean; schema: Schema }[];
  requestBody?: { content: Content };
  responses: Record<string, { content?: Content }>;
}

export interface Member {
  name: string;
  required: boolean;
  schema: Schema;
}

export async function operationsAt(url: string) {
  const response = await fetch(url);
  if (!response.ok) throw await problemOf(response);
  const { paths }: { paths: Record<string, Record<string, Operation>> } = await response.json();
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      path,
      method: method.toUpperCase(),
      ...operation,
    })),
  );
}

/** A schema may also be `true` or `false`, which says nothing worth showing. */
const schemasIn = (value?: Schema | boolean | (Schema | boolean)[]) =>
  [value].flat().filter((item) => typeof item === "object");
const choicesOf = ({ anyOf, oneOf }: Schema) => schemasIn(anyOf ?? oneOf);

export function typeOf(schema: Schema): string {
  const values = schema.enum ?? ("const" in schema ? [schema.const] : undefined);
  if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
  if (choicesOf(schema).length > 0) return [...new Set(choicesOf(schema).map(typeOf))].join(" | ");
  if (schema.prefixItems) return `[${schemasIn(schema.prefixItems).map(typeOf).join(", ")}]`;
  if (schema.type === "array") return `list of ${schemasIn(schema.items).map(typeOf).join()}`;
  return schema.format ?? [schema.type ?? "anything"].flat().join(" | ");
}

export function notesOn({
  description,
  default: usual,
  minimum,
  maximum,
  maxLength,
  maxItems,
}: Schema): string {
  const isStated = (bound?: number) => bound !== undefined && Math.abs(bound) < Number.MAX_SAFE_INTEGER;
  const notes = [
    description,
    isStated(minimum) && isStated(maximum) && `${minimum} to ${maximum}`,
    maxLength && `at most ${maxLength} characters`,
    maxItems && `at most ${maxItems}`,
    usual !== undefined && `default ${JSON.stringify(usual)}`,
  ];
  return notes.filter(Boolean).join(" · ");
}

/** The objects that a value may be or hold, each as its members. */
export function shapesOf(schema: Schema): Member[][] {
  if (!schema.properties) return [...choicesOf(schema), ...schemasIn(schema.items)].flatMap(shapesOf);
  return [
    Object.entries(schema.properties).map(([name, member]) => ({
      name,
      required: schema.required?.includes(name) ?? false,
      schema: schemasIn(member)[0] ?? {},
    })),
  ];
}
