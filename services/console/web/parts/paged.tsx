// Any of the services' lists: a page at a time, with its loading, empty and error states.
import { type ReactNode, useEffect, useRef } from "react";
import useSWRInfinite from "swr/infinite";
import { Action } from "./form.tsx";
import { Loaded } from "./states.tsx";

interface Page<Item> {
  items: Item[];
  next: string | null;
}

interface Props<Item> {
  /** What is listed, and for whom. Rows are never shown under another name. */
  name: unknown[];
  /** When it changes the list is loaded again, and its rows stay in view until then. */
  revision?: unknown;
  load(query: { limit: number; cursor?: string }): Promise<Page<Item>>;
  empty: string;
  children(item: Item, refresh: () => Promise<unknown>): ReactNode;
}

export function Paged<Item>({ name, revision, load, empty, children }: Props<Item>) {
  const pages = useSWRInfinite<
    Page<Item>,
    Error,
    (index: number, last: Page<Item> | null) => { cursor?: string } | null
  >(
    (_index, last) => (last && !last.next ? null : { name, cursor: last?.next ?? undefined }),
    ({ cursor }) => load({ limit: 10, cursor }),
    { revalidateFirstPage: false, revalidateOnMount: true, revalidateAll: true },
  );
  const loaded = useRef(revision);
  useEffect(() => {
    if (loaded.current !== revision) void pages.mutate();
    loaded.current = revision;
  });

  return (
    <Loaded answer={pages}>
      {(data) => (
        <>
          {data.some(({ items }) => items.length > 0) ? (
            <ul className="list">
              {data.flatMap(({ items }) => items.map((item) => children(item, () => pages.mutate())))}
            </ul>
          ) : (
            !data.at(-1)?.next && <p className="empty">{empty}</p>
          )}
          {data.at(-1)?.next && <Action run={() => pages.setSize(pages.size + 1)}>Show more</Action>}
        </>
      )}
    </Loaded>
  );
}
