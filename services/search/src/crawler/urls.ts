// One spelling for each URL, so that a page is fetched once however it is linked to.
import { MAX_URL_LENGTH } from "../api.ts";

/** Parameters that say where a visitor came from, and not what to show. */
const TRACKING = /^(utm_\w+|gclid|fbclid|msclkid)(=|$)/;

/** The same for escapes that mean the same (RFC 3986, 6.2.2). */
function respell(escaped: string): string {
  const character = String.fromCharCode(Number.parseInt(escaped.slice(1), 16));
  return /[\w.~-]/.test(character) ? character : escaped.toUpperCase();
}

const nameOf = (parameter: string) => parameter.split("=", 1)[0] ?? "";
const byName = (a: string, b: string) => Number(nameOf(a) > nameOf(b)) - Number(nameOf(a) < nameOf(b));

/** Undefined for what is not a web page's URL, holds a password, or is too long. */
export function normalize(link: string, base?: string): string | undefined {
  const url = URL.parse(link, base);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) return undefined;
  const spelled = (part: string) => part.replace(/%[\da-f]{2}/gi, respell);
  const parameters = url.search ? spelled(url.search).slice(1).split("&") : [];
  const query = parameters.filter((parameter) => parameter && !TRACKING.test(parameter)).sort(byName);
  const normal = url.origin + spelled(url.pathname) + (query.length > 0 ? `?${query.join("&")}` : "");
  return normal.length <= MAX_URL_LENGTH ? normal : undefined;
}

/** These three take a normalized URL. */
export const originOf = (url: string) => url.slice(0, url.indexOf("/", "https://".length));
export const pathOf = (url: string) => url.slice(originOf(url).length);
/** With its port, unless that is the usual one: a site's HTTP and HTTPS share a queue. */
export const hostOf = (url: string) => originOf(url).slice(url.indexOf("//") + 2);

/** A site on the usual ports is also its other scheme, and its name with or without "www". */
export function siteOf(origin: string): string[] {
  const { hostname, port } = new URL(origin);
  if (port) return [origin];
  const bare = hostname.replace(/^www\./, "");
  const names = /^\[|^[\d.]+$/.test(bare) ? [bare] : [bare, `www.${bare}`];
  return names.flatMap((name) => [`http://${name}`, `https://${name}`]);
}
