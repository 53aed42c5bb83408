// Any of the services' lists: a page at a time, with its loading, empty and error states.
import type { ReactNode } from "react";
import useSWRInfinite from "swr/infinite";
import { Action } from "./form.tsx";
import { Loaded } from "./states.tsx";

interface Page<Item> {
  items: Item[];
  next: string | null;
}

interface Props<Item> {
  /** What is listed, and for whom. The list is loaded again when this or `revision` changes. */
  name: unknown[];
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
    (_index, last) => (last && !last.next ? null : { name, revision, cursor: last?.next ?? undefined }),
    ({ cursor }) => load({ limit: 10, cursor }),
    { keepPreviousData: true, revalidateFirstPage: false, revalidateOnMount: true, revalidateAll: true },
  );
  return (
    <Loaded answer={pages}>
      {(data) => (
        <>
          {data[0]?.items.length ? (
            <ul className="list">
              {data.flatMap(({ items }) => items.map((item) => children(item, () => pages.mutate())))}
            </ul>
          ) : (
            <p className="empty">{empty}</p>
          )}
          {data.at(-1)?.next && <Action run={() => pages.setSize(pages.size + 1)}>Show more</Action>}
        </>
      )}
    </Loaded>
  );
}
