// Reads the file of limits. It is taken whole or not at all, and a mistake is named by its line.
import { id, methods, pathPattern } from "@casebook/platform/api";
import { Fixable } from "@casebook/platform/flow";
import { ALGORITHMS } from "@casebook/rate-limit";
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from "yaml";
import { z } from "zod";
import { networks } from "./addresses.ts";

const MAX_FILE_CHARACTERS = 1_000_000;
/** Enough for every rule to use one anchor twice. The parser would stop at 100. */
const MAX_ALIASES = 2000;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const MAX_WINDOW_MS = 7 * 86_400_000;
const MAX_QUEUE_MS = 30_000;

const oneOf = <const Names extends readonly string[]>(names: Names) =>
  z.enum(names, `must be one of ${names.join(", ")}`);

/** With the longest window, this keeps a bucket's sums within the 53 bits that are exact. */
const CALLS_RULE = "must be a whole number from 1 to 10000000";
const calls = z
  .string(CALLS_RULE)
  .regex(/^([1-9]\d{0,6}|10000000)$/, CALLS_RULE)
  .transform(Number);

const TIME_RULE = "must be a time from 1s to 7d, such as 10s, 5m or 1h";
const time = z
  .string(TIME_RULE)
  .regex(/^[1-9]\d* ?[smhd]$/, TIME_RULE)
  .transform((text) => Number.parseInt(text, 10) * (UNIT_MS[text.slice(-1)] ?? 0))
  .refine((ms) => ms <= MAX_WINDOW_MS, TIME_RULE);

const ids = z.array(id, "must be a list of IDs").transform((list) => new Set(list));
const some = z
  .strictObject({ users: ids, keys: ids, addresses: networks }, "must list users, keys or addresses")
  .partial();

const fields = z.strictObject(
  {
    name: z.string("is required").regex(/^[\w-]{1,40}$/, "must be 1 to 40 letters, digits, - or _"),
    path: pathPattern,
    methods: methods.optional(),
    per: oneOf(["caller", "user", "key", "address", "everyone"]),
    only: some.optional(),
    except: some.optional(),
    algorithm: oneOf(ALGORITHMS).default("token-bucket"),
    limit: calls,
    window: time,
    burst: calls.optional(),
    bucket: time.optional(),
    mode: oneOf(["exact", "two-tier"]).default("exact"),
  },
  "must be a set of fields",
);

export type RuleSpec = z.infer<typeof fields>;

/** A field that does not go with the others, and why. */
function clashIn({ algorithm, limit, window, burst, bucket, mode }: RuleSpec): [string, string] | undefined {
  if (burst && !algorithm.endsWith("bucket")) return ["burst", "is only for a token or leaky bucket"];
  if (bucket && algorithm !== "sliding-counter") return ["bucket", "is only for a sliding counter"];
  if (bucket && (window % bucket !== 0 || window / bucket > 600))
    return ["bucket", "must divide the window into at most 600 equal parts"];
  if (algorithm === "sliding-log" && limit > 10_000)
    return ["limit", "must be at most 10000 for a sliding log, which keeps every call"];
  if (algorithm !== "leaky-bucket") return undefined;
  if (mode === "two-tier") return ["mode", "must be exact for a leaky bucket, which has one queue"];
  if (((burst ?? limit) - 1) * (window / limit) > MAX_QUEUE_MS)
    return ["burst", `must be small enough that no call is queued for over ${MAX_QUEUE_MS / 1000} s`];
}

const rules = z
  .array(fields, "must be a list of rules, or [] for none")
  .max(1000, "must be at most 1000 rules")
  .superRefine(
    (specs, context) => {
      for (const [i, spec] of specs.entries()) {
        const isRepeated = specs.findIndex(({ name }) => name === spec.name) < i;
        const [field, message] = isRepeated ? ["name", "is used by an earlier rule"] : (clashIn(spec) ?? []);
        if (field) context.addIssue({ code: "custom", path: [i, field], message });
      }
    },
    { when: ({ issues }) => issues.length === 0 },
  );
const file = z.strictObject(
  { version: z.literal("1", "must be 1: a later format needs a later Casebook").optional(), limits: rules },
  'must start with "limits:"',
);

/** Where a field's name is, or that of the nearest thing around it that exists. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1))?.key
    : document.getIn(path, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf(document, path.slice(0, -1));
}

export function parseRules(name: string, text: string): RuleSpec[] {
  if (text.length > MAX_FILE_CHARACTERS) throw new Fixable(`${name} is over the limit of 1 MB.`);
  if (text.includes("\0")) throw new Fixable(`${name}:1: the file must be saved as UTF-8.`);
  const lineCounter = new LineCounter();
  const refusal = (offset: number, why: string) =>
    new Fixable(`${name}:${lineCounter.linePos(offset).line}: ${why}.`);

  // Every value stays text. YAML's own numbers would round an ID. It allows a lone CR to end a line, and
  // the library does not.
  const document = parseDocument(text.replace(/\r(?!\n)/g, "\n"), {
    schema: "failsafe",
    lineCounter,
    prettyErrors: false,
  });
  const [syntax] = document.errors;
  if (syntax) throw refusal(syntax.pos[0], syntax.message);

  const result = file.safeParse(plainValueOf(document, refusal));
  if (result.success) return result.data.limits;
  // A misspelt field also shows as a missing one, which is the less useful thing to be told.
  const { issues } = result.error;
  const [unknown] = issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? [{ path: [...issue.path, ...issue.keys.slice(0, 1)], message: "is not a known field" }]
      : [],
  );
  const { path = [], message } = unknown ?? issues[0] ?? {};
  const field = path.findLast((step) => typeof step === "string") ?? "the file";
  throw refusal(offsetOf(document, path), `${field} ${message}`);
}

/** In YAML a value that starts with `*` is an alias, and one that leads nowhere is found only now. */
function plainValueOf(document: Document, refusal: (offset: number, why: string) => Error): unknown {
  visit(document, {
    Alias(_key, alias) {
      if (!alias.resolve(document)) throw refusal(alias.range?.[0] ?? 0, `*${alias.source} names no anchor`);
    },
  });
  try {
    return document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch {
    throw refusal(0, "its aliases repeat too much");
  }
}
