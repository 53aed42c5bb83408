// What the shortener's users do, as k6 iterations. Each checks its answers and notes its writes.
import { call, judge, note, outcomeOf, prepared, visit } from "@casebook/platform/k6";
import { sleep } from "k6";
import type { Entry, Link } from "./ledger.ts";

const LINKS = "/api/shortener/links";

const links = prepared<Link>("links");

const noteDown: (entry: Entry) => void = note;
const newName = () => crypto.randomUUID();
const below = (bound: number) => Math.floor(Math.random() * bound);
const origin = () => links[0]?.shortUrl.replace(/[^/]+$/, "");

function create(name: string, alias?: string): Link | undefined {
  const url = `https://example.com/${name}`;
  const response = call("POST", LINKS, { url, alias });
  const link: Omit<Link, "name"> | undefined = judge(response, response.status === 201)
    ? JSON.parse(response.body)
    : undefined;
  noteDown({ type: "write", outcome: outcomeOf(response), link: name, code: link?.code, url });
  return link && { name, code: link.code, shortUrl: link.shortUrl, url };
}

/** Edits the link, or deletes it if `url` is null. Returns whether that was acknowledged. */
function change({ name, code }: Link, url: string | null): boolean {
  const response = url ? call("PATCH", `${LINKS}/${code}`, { url }) : call("DELETE", `${LINKS}/${code}`);
  noteDown({ type: "write", outcome: outcomeOf(response), link: name, code, url });
  return judge(response, response.status === (url ? 200 : 204));
}

function follow({ code, shortUrl, url: firstUrl }: Link, url: string | null): void {
  const response = visit(shortUrl, {
    "user-agent": `Browser ${below(1000)}`,
    referer: `https://site${below(5)}.example/`,
  });
  noteDown({ type: "click", outcome: outcomeOf(response), code });
  const isRight = url
    ? response.status === 302 && response.headers.Location === url
    : response.status === 410;
  // An answer that admits to being stale may show any target that this link has had.
  const isEarlier =
    /stale/.test(response.headers["Server-Timing"] ?? "") &&
    response.headers.Location?.split("#")[0] === firstUrl;
  judge(response, isRight || isEarlier);
}

function expectUnknown(shortUrl: string): void {
  const response = visit(shortUrl);
  judge(response, response.status === 404);
}

export function setup(): void {
  for (const { name, code, url } of links)
    noteDown({ type: "write", outcome: "acknowledged", link: name, code, url });
}

/** A few links get most of the clicks. */
export function click(): void {
  const link = links[Math.floor(links.length ** Math.random()) - 1];
  if (link) follow(link, link.url);
}

export function guess(): void {
  expectUnknown(`${origin()}${newName()}`);
}

export function shorten(): void {
  create(newName());
}

/** A link's whole life. It must work the moment it exists, and show each change within the promised second. */
export function manage(): void {
  const name = newName();
  expectUnknown(`${origin()}${name}`);
  const link = create(name, name);
  if (!link) return;
  follow(link, link.url);
  for (const url of [`${link.url}#edited`, null]) {
    if (!change(link, url)) return;
    sleep(1);
    follow(link, url);
  }
}
