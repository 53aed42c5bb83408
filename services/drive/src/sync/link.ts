// Which namespace a folder syncs with. The first sync decides, and only naming another changes it: a namespace that
// has gone, after a reset or an unshare, stops the sync and changes nothing.
import type { Client } from "@casebook/platform/api";
import { Fixable } from "@casebook/platform/flow";
import { api, HOME, type Namespace } from "../api.ts";
import { isRefusal } from "./remote.ts";

export async function* namespacesOf(call: Client): AsyncIterable<Namespace> {
  let cursor: string | undefined;
  do {
    const { items, next } = await call(api.listNamespaces, { query: { cursor, limit: 1000 } });
    yield* items;
    cursor = next ?? undefined;
  } while (cursor);
}

/** NAME is one of the caller's own. OWNER/NAME may be someone else's. */
export async function findNamespace(call: Client, wanted = HOME): Promise<Namespace> {
  const [first = "", second] = wanted.split(/\/(.*)/s);
  const fits = ({ name, owner, role }: Namespace) =>
    second === undefined
      ? name === first && role === "owner"
      : name === second && owner.handle.toLowerCase() === first.toLowerCase();
  for await (const namespace of namespacesOf(call)) if (fits(namespace)) return namespace;
  throw new Fixable(`${wanted} is neither yours nor shared with you: see "casebook drive namespaces".`);
}

export const findOrMakeNamespace = (call: Client, wanted = HOME): Promise<Namespace> =>
  wanted.includes("/") ? findNamespace(call, wanted) : call(api.createNamespace, { body: { name: wanted } });

export const linkedNamespace = (call: Client, id: string): Promise<Namespace> =>
  call(api.getNamespace, { params: { id } }).catch((error) => {
    if (!isRefusal(error, 404)) throw error;
    throw new Fixable(
      "This folder's namespace is not there: the server was reset, it is no longer shared, or this is another " +
        `user. No file was changed. To sync the folder with a namespace anew, add --namespace ${HOME}.`,
    );
  });
