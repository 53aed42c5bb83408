// The routes of keys and their values.
import { invalid, Problem, unavailable } from "@casebook/platform/api";
import { type Endpoint, handle } from "@casebook/platform/service";
import { Unanswered } from "@casebook/simulation";
import { api, MAX_VALUE_BYTES } from "./api.ts";
import type { Catalog } from "./catalog.ts";
import type { Control } from "./control.ts";
import { keyOf, nameOf } from "./eventual/keys.ts";
import { type Kind, shown } from "./eventual/kinds.ts";
import type { Membership } from "./eventual/membership.ts";
import type { Discovery } from "./node/discovery.ts";
import type { Links } from "./node/links.ts";
import type { Job, Store } from "./store.ts";

/** A call with a large value counts as one more for each so many characters. */
const MAX_IN_FLIGHT = 5000;
const CHARACTERS_IN_A_CALL = 2 ** 14;

export interface Parts {
  store: Store;
  catalog: Catalog;
  control: Control;
  membership: Membership;
  discovery: Discovery;
  links: Links;
}

interface KeyCall {
  caller: { userId: string };
  params: { bucket: string; key: string };
  query: { ring?: number; via?: string };
  req: { url: string };
  res: { setHeader(name: string, value: string): unknown };
}

function jsonOf(value: unknown): string {
  const json = JSON.stringify(value);
  const isTooLarge =
    3 * json.length > MAX_VALUE_BYTES &&
    Buffer.byteLength(typeof value === "string" ? value : json) > MAX_VALUE_BYTES;
  if (isTooLarge) throw invalid("value", "is over the limit of 1 MB", 413);
  return json;
}

export function asOutage(error: unknown): never {
  throw error instanceof Unanswered ? unavailable(error.message.replace(/(?<!\.)$/, ".")) : error;
}

export function keyRoutes({ store, catalog, control, membership, discovery, links }: Parts): Endpoint[] {
  let inFlight = 0;

  /** Sends a client with an old ring to the key's present home, and tells it the version to fetch. */
  function redirect({ req, res }: KeyCall, key: string): never {
    const [origin] = membership.placement
      .readers(key)
      .filter(membership.isAlive)
      .flatMap((home) => links.urls.get(home) ?? []);
    const url = new URL(req.url, origin ?? "http://here");
    url.searchParams.set("ring", String(membership.version));
    res.setHeader("location", origin ? url.href : url.pathname + url.search);
    throw new Problem(308, `The ring is now at version ${membership.version}.`);
  }

  async function run(
    call: KeyCall,
    kind: Kind,
    more?: Pick<Job, "edit" | "context" | "retry">,
  ): Promise<Buffer> {
    const { caller, params, query } = call;
    if (inFlight >= MAX_IN_FLIGHT) throw unavailable("Too many requests are waiting.");
    const size = more?.edit && "value" in more.edit ? more.edit.value.length : 0;
    const weight = 1 + Math.floor(size / CHARACTERS_IN_A_CALL);
    inFlight += weight;
    try {
      if (discovery.meeting) await discovery.meeting;
      const bucket = catalog.known.get(params.bucket) ?? (await catalog.bucket(params.bucket));
      const job = { bucket, kind, name: nameOf(caller.userId, bucket.name, params.key), ...more };
      if (query.ring !== undefined && query.ring < membership.version)
        redirect(call, keyOf(bucket.n, kind, job.name));
      return Buffer.from(await (query.via ? control.runOn(query.via, job) : store.run(job)));
    } catch (error) {
      return asOutage(error);
    } finally {
      inFlight -= weight;
    }
  }

  return [
    handle(api.put, (call) => {
      const { body, idempotency: retry } = call;
      return run(call, "value", {
        edit: { type: "put", value: jsonOf(body.value), context: [] },
        context: body.context,
        retry,
      });
    }),
    handle(api.get, (call) => run(call, "value")),
    handle(api.delete, (call) =>
      run(call, "value", { edit: { type: "delete" }, context: call.query.context }),
    ),
    handle(api.addToTally, (call) => run(call, "tally", { edit: { type: "tally", ...call.body } })),
    handle(api.getTally, (call) => run(call, "tally")),
    handle(api.addToCounter, (call) => run(call, "counter", { edit: { type: "count", ...call.body } })),
    handle(api.getCounter, (call) => run(call, "counter")),
    handle(api.assign, (call) =>
      run(call, "register", { edit: { type: "assign", value: jsonOf(call.body.value) } }),
    ),
    handle(api.getRegister, (call) => run(call, "register")),
    handle(api.updateSet, (call) => {
      const { add, remove, context } = call.body;
      return run(call, "set", { edit: { type: "update", add, remove }, context });
    }),
    handle(api.getSet, (call) => run(call, "set")),

    handle(api.copies, async ({ caller, params }) => {
      const bucket = await catalog.bucket(params.bucket).catch(asOutage);
      if (bucket.consistency === "strong") throw invalid("bucket", "is strong, and so has one copy to show");
      const key = keyOf(bucket.n, "value", nameOf(caller.userId, bucket.name, params.key));
      const copies = membership.placement.homes(key).map(async (node) => {
        const state = await control.copyOn(node, key);
        return {
          node,
          values: state === undefined ? null : shown.members(state).members.map((json) => JSON.parse(json)),
        };
      });
      return { items: await Promise.all(copies), next: null };
    }),
  ];
}
