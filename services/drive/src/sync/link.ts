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

/** NAME is one of the caller's own, made if need be. OWNER/NAME may be someone else's. */
export async function findNamespace(call: Client, wanted = HOME): Promise<Namespace> {
  const [handle = "", name] = wanted.split(/\/(.*)/s);
  if (name === undefined) return call(api.createNamespace, { body: { name: wanted } });
  for await (const namespace of namespacesOf(call))
    if (namespace.name === name && namespace.owner.handle.toLowerCase() === handle.toLowerCase())
      return namespace;
  throw new Fixable(`${wanted} is not shared with you: see "casebook drive namespaces".`);
}

export const linkedNamespace = (call: Client, id: string): Promise<Namespace> =>
  call(api.getNamespace, { params: { id } }).catch((error) => {
    if (!isRefusal(error, 404)) throw error;
    throw new Fixable(
      "This folder's namespace is not there: the server was reset, it is no longer shared, or this is another " +
        `user. No file was changed. To sync the folder with a namespace anew, add --namespace ${HOME}.`,
    );
  });
