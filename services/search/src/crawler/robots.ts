// What a site asks of crawlers: robots.txt by RFC 9309, with the Crawl-delay and Sitemap lines that it leaves open, and
// the directives of a page's own tag or header.

export const AGENT = "casebook";
/** The RFC's least. Lines beyond it are not read. */
const MAX_BYTES = 500 * 1024;

interface Rule {
  allows: boolean;
  /** What lies between its wildcards. */
  pieces: string[];
  isAnchored: boolean;
  length: number;
}

interface Group {
  agents: string[];
  rules: Rule[];
  delayMs: number;
}

/** Paths are compared as bytes, so it does not matter which side escaped what. */
const unescaped = (text: string) =>
  text.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));

function ruleOf(pattern: string, allows: boolean): Rule {
  const pieces = pattern.replace(/\$$/, "").split("*").map(unescaped);
  return { allows, pieces, isAnchored: pattern.endsWith("$"), length: unescaped(pattern).length };
}

/** The earliest place for each piece leaves the most room for the next, so nothing is ever tried twice. */
function matches({ pieces, isAnchored }: Rule, path: string): boolean {
  let at = 0;
  for (const [i, piece] of pieces.entries()) {
    const mustEnd = isAnchored && i === pieces.length - 1;
    const start = mustEnd ? path.length - piece.length : i === 0 ? 0 : path.indexOf(piece, at);
    if (start < at || (i === 0 && start > 0) || !path.startsWith(piece, start)) return false;
    at = start + piece.length;
  }
  return true;
}

export class Robots {
  readonly sitemaps: string[] = [];
  readonly delayMs: number;
  /** The longest first, and of two as long, the one that allows. */
  readonly #rules: Rule[];

  constructor(file: Buffer = Buffer.alloc(0)) {
    const lines = file
      .toString("latin1", 0, MAX_BYTES)
      .replace(/^\xef\xbb\xbf/, "")
      .split(/[\r\n]/);
    if (file.length > MAX_BYTES) lines.pop();
    const groups: Group[] = [];
    let isNaming = false;
    for (const line of lines) {
      const [, key = "", value = ""] = /^[ \t]*([\w-]+)[ \t]*:[ \t]*([^#]*[^# \t])?/.exec(line) ?? [];
      const name = key.toLowerCase();
      if (name === "user-agent" && !isNaming) groups.push({ agents: [], rules: [], delayMs: 0 });
      const group = groups.at(-1);
      if (name === "user-agent") group?.agents.push(/^(\*|[a-z_-]*)/.exec(value.toLowerCase())?.[0] ?? "");
      if (/^(dis)?allow$/.test(name) && value) group?.rules.push(ruleOf(value, name === "allow"));
      if (name === "crawl-delay" && group && Number(value) > 0) group.delayMs = 1000 * Number(value);
      if (name === "sitemap") this.sitemaps.push(Buffer.from(value, "latin1").toString());
      // Only a rule ends a group's list of names (2.2.4).
      if (/^(user-agent|allow|disallow)$/.test(name)) isNaming = name === "user-agent";
    }

    const named = (agent: string) => groups.filter(({ agents }) => agents.includes(agent));
    const own = named(AGENT).length > 0 ? named(AGENT) : named("*");
    this.delayMs = own.reduce((most, { delayMs }) => Math.max(most, delayMs), 0);
    this.#rules = own
      .flatMap(({ rules }) => rules)
      .sort((a, b) => b.length - a.length || Number(b.allows) - Number(a.allows));
  }

  /** `path` includes the query. */
  allows(path: string): boolean {
    const bytes = unescaped(path);
    return this.#rules.find((rule) => matches(rule, bytes))?.allows ?? true;
  }
}

/** Each tag is a line such as "noindex, nofollow". In a header, "otherbot:" makes the rest of it another's. */
export function directivesOf(tags: string[]): { noindex: boolean; nofollow: boolean } {
  const words = tags.flatMap((tag) => {
    const [, agent = AGENT, rest = ""] =
      /^\s*(?:(?!max-|unavailable_after)([\w-]+)\s*:)?(.*)/s.exec(tag.toLowerCase()) ?? [];
    return agent === AGENT ? rest.replace(/:\s+/g, ":").split(/[\s,;]+/) : [];
  });
  const says = (word: string) => words.includes(word) || words.includes("none");
  return { noindex: says("noindex"), nofollow: says("nofollow") };
}
