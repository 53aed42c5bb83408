// Paths, as rules see them. Every server rewrites a request's URL to its normal form before anything reads it,
// so a rule and a route cannot be shown two different paths.
import querystring from "node:querystring";

/** Anything but plain segments, each with one slash before it, and then any query. */
const MAY_NOT_BE_NORMAL = /^[^/]|^[^?]*?(?:[^\w/~.:@+,=?-]|\/[/.])|#/;
const UNRESERVED = /[\w~.-]/;

/** Resolves `.` and `..`, merges slashes, and unescapes what needs no escape (RFC 3986, 6.2.2). */
export function normalizeUrl(url = "/"): string {
  if (!MAY_NOT_BE_NORMAL.test(url)) return url;
  const [, path = "", query = ""] = /^(?:https?:\/\/[^/?#]*)?([^?#]*)([^#]*)/is.exec(url) ?? [];
  const unescaped = path.replace(/%([\da-f]{2})?/gi, (_escape, hex = "") => {
    // A stray % is escaped, or it could make a new escape with whatever is unescaped after it.
    if (!hex) return "%25";
    const character = String.fromCharCode(Number.parseInt(hex, 16));
    return UNRESERVED.test(character) ? character : `%${hex.toUpperCase()}`;
  });
  const merged = `/${unescaped}`.replace(/[/\\]+/g, "/");
  return new URL(`http://host${merged}`).pathname + query;
}

/** The segments of a normal URL's path, unescaped as a route's parameters are. */
export function segmentsOf(url: string): string[] {
  const query = url.indexOf("?");
  const segments = (query < 0 ? url : url.slice(0, query)).split("/").filter(Boolean);
  return url.includes("%") ? segments.map((segment) => querystring.unescape(segment)) : segments;
}
