// Loads a graph through the API, as the operator. Loading it again changes nothing.
import type { Access } from "@casebook/platform/lab";
import { api, MAX_FOLLOWS_AT_ONCE } from "./api.ts";

export interface EdgeList {
  handles: string[];
  /** A follower and a followee, then the next two, each as a place in `handles`. */
  edges: number[];
}

/** Returns how many follows were refused. */
export async function importGraph(
  stack: Access,
  { handles, edges }: EdgeList,
  onSent = (_follows: number) => {},
): Promise<number> {
  const users = await stack.users(handles);
  const idAt = (end: number) => users[edges[end] ?? -1]?.id ?? "";
  let refused = 0;
  for (let end = 0; end < edges.length; onSent(end / 2)) {
    const pairs: [string, string][] = [];
    for (; end < edges.length && pairs.length < MAX_FOLLOWS_AT_ONCE; end += 2)
      pairs.push([idAt(end), idAt(end + 1)]);
    refused += (await stack.call(api.importFollows, { body: { pairs } })).refused;
  }
  return refused;
}
