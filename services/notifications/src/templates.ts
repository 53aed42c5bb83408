// A template is plain text with {{names}} in it, and so is what it makes. Nothing is escaped here: only the channel
// knows whether the text will stand in HTML, in a header or on a phone.
import { invalid, Problem, toPage } from "@casebook/platform/api";
import type { Db, Queries } from "@casebook/platform/db";
import { batched } from "@casebook/platform/flow";
import { eq, inArray, sql } from "drizzle-orm";
import { MAX_BODY, MAX_SUBJECT, type Wording } from "./api.ts";
import { templates } from "./schema.ts";
import { clip } from "./text.ts";

export type Values = Record<string, string | number>;

/** For the kinds that other services cause. The operator may reword them, with the same names. */
const BUILT_IN = {
  chat: { subject: "{{messages}}, the last from {{sender}}", body: "{{text}}" },
  mention: { subject: "{{author}} mentioned you", body: "{{text}}" },
  share: { subject: "{{owner}} shared {{folder}} with you", body: "Your role in {{folder}} is {{role}}." },
  "sign-in": {
    subject: "Another sign-in to your account",
    body: "The device {{device}} signed in at {{time}}, soon after another. If it is not yours, sign it out.",
  },
} satisfies Record<string, Wording>;
const builtIn = new Map<string, Wording>(Object.entries(BUILT_IN));

export type BuiltIn = keyof typeof BUILT_IN;

const PLACEHOLDER = /\{\{\s*(\w+)\s*\}\}/g;
const namesIn = ({ subject, body }: Wording) =>
  [...`${subject}\n${body}`.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);

/** In one pass, so that a value which looks like a placeholder stays as it is. A subject comes out as one line. */
export function render({ subject, body }: Wording, values: Values): Wording {
  const fill = (text: string) => text.replace(PLACEHOLDER, (_, name) => String(values[name]));
  return {
    subject: clip(
      fill(subject)
        .replace(/[\s\p{Cc}]+/gu, " ")
        .trim(),
      MAX_SUBJECT,
    ),
    body: fill(body),
  };
}

export async function wordingOf(tx: Queries, name: BuiltIn): Promise<Wording> {
  const [own] = await tx.select().from(templates).where(eq(templates.name, name));
  return own ?? BUILT_IN[name];
}

export class Templates {
  readonly #db: Db;

  constructor(db: Db) {
    this.#db = db;
  }

  async fill(name: string, values: Values): Promise<Wording> {
    const template = await this.#find(name);
    if (!template) throw invalid("template", "does not exist", 404);
    const missing = namesIn(template).find((name) => !Object.hasOwn(values, name));
    if (missing) throw invalid(`values.${missing}`, "is required by the template");
    const wording = render(template, values);
    if (!wording.subject) throw invalid("values", "make an empty subject");
    if (wording.body.length > MAX_BODY) throw invalid("values", `make a body of over ${MAX_BODY} characters`);
    return wording;
  }

  async list({ limit, cursor = "" }: { limit: number; cursor?: string }) {
    const defaults = JSON.stringify([...builtIn].map(([name, wording]) => ({ name, ...wording })));
    const { rows } = await this.#db.execute<Wording & { name: string }>(sql`
      select distinct on (name) name, subject, body
      from (select *, 1 as rank from ${templates}
            union all select *, 2 from json_populate_recordset(null::${templates}, ${defaults})) as either
      where name > ${cursor} order by name, rank limit ${limit + 1}`);
    return toPage(rows, limit, ({ name }) => name);
  }

  async put(name: string, wording: Wording): Promise<void> {
    const original = builtIn.get(name);
    const known = original && new Set(namesIn(original));
    const unknown = known && namesIn(wording).find((name) => !known.has(name));
    if (unknown)
      throw new Problem(400, `The template ${name} has no {{${unknown}}}, only ${[...known].join(", ")}.`);
    await this.#db
      .insert(templates)
      .values({ name, ...wording })
      .onConflictDoUpdate({ target: templates.name, set: wording });
  }

  async delete(name: string): Promise<void> {
    const { rowCount } = await this.#db.delete(templates).where(eq(templates.name, name));
    if (!rowCount && !builtIn.has(name)) throw new Problem(404, "There is no such template.");
  }

  readonly #find = batched<string, Wording | undefined>(async (names) => {
    const rows = await this.#db
      .select()
      .from(templates)
      .where(inArray(templates.name, [...new Set(names)]));
    return names.map((name) => rows.find((row) => row.name === name) ?? builtIn.get(name));
  });
}
