// What the feed's users do, as k6 iterations. Each checks its answers and notes its writes.
import { call, judge, note, outcomeOf, prepared } from "@casebook/platform/k6";
import type { Entry, Member, Run } from "./ledger.ts";

const members = prepared<Member>("members");
const runs = prepared<Run>("runs");

type Item = { id: string; author: { id: string } };

const noteDown: (entry: Entry) => void = note;

/** With a `skew` above 1, the members with the most followers come up more often. */
function someone(skew = 1): Member {
  const member = members[Math.floor(members.length * Math.random() ** skew)];
  if (!member) throw new Error("The load has no members");
  return member;
}

/** A right page is newest first, with no post twice and none by anyone else. */
function read(path: string, { token }: Member, authors: string[]): void {
  const response = call("GET", `/api/feed${path}?limit=20`, undefined, token);
  const items: Item[] | undefined = response.status === 200 ? JSON.parse(response.body).items : undefined;
  const belongs = ({ id, author }: Item, i: number) =>
    authors.includes(author.id) && BigInt(id) > BigInt(items?.[i + 1]?.id ?? 0);
  judge(response, items?.every(belongs) ?? false);
}

export function home(): void {
  const reader = someone();
  read("/home", reader, reader.sources);
}

export function timeline(): void {
  const { id } = someone(2);
  read(`/users/${id}/posts`, someone(), [id]);
}

export function post(): void {
  const author = someone(2);
  const mention = Math.random() < 0.1 ? ` @feed-load-${Math.floor(100 * Math.random())}` : "";
  const text = `${runs[0]?.tag} ${crypto.randomUUID()} 你好 🙂${mention}`;
  const response = call("POST", "/api/feed/posts", { text }, author.token);
  const id = judge(response, response.status === 201) ? JSON.parse(response.body).id : undefined;
  noteDown({ outcome: outcomeOf(response), authorId: author.id, text, id });
}
