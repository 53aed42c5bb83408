// Reads a page or a sitemap as it streams past the parser, with no tree: what a reader would see, and where it links.
import { isUtf8 } from "node:buffer";
import { MIMEType } from "node:util";
import { tidy } from "@casebook/text";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import sniffEncoding from "html-encoding-sniffer";
import { type Handler, Parser } from "htmlparser2";
import { AGENT } from "./robots.ts";

/** The parser's work for a tag grows with its depth, so it stops here and what came before is kept. */
const MAX_DEPTH = 2000;
const MAX_TITLE_LENGTH = 300;

const setOf = (names: string) => new Set(names.split(" "));
const READABLE = setOf("text/html application/xhtml+xml text/plain");
const UNREAD = setOf("script style noscript template svg iframe nav menu select datalist rt rp");
const MENU_ROLES = setOf("navigation menu menubar");
/** Any other element parts words. */
const INLINE = setOf(
  "a abbr b bdi big cite code del em font i ins kbd mark q rb rp rt ruby s small span strong tt u var wbr",
);
const BREAK = "\0";
/** A line break in the source of Chinese or Japanese is not a space. */
const WRAPPED =
  /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー])\r?\n[ \t]*(?=[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー])/gu;

const plain = (text: string) =>
  tidy(
    text
      .replace(WRAPPED, "$1")
      .replace(/[\p{Cc} ]{2,}|\p{Cc}/gu, " ")
      .trim(),
  );

function mimeOf(contentType = "text/html"): MIMEType | undefined {
  try {
    return new MIMEType(contentType);
  } catch {
    return undefined;
  }
}

export const isReadable = (contentType: string | undefined) =>
  READABLE.has(mimeOf(contentType)?.essence ?? "");

interface Reading {
  /** With the encoding that was found, so that the same bytes can be read the same way again. */
  contentType: string;
  title: string;
  text: string;
  /** As they were written, and what they are relative to. */
  links: string[];
  base?: string;
  robotsTags: string[];
}

/** The encoding is found as the HTML standard says: a byte order mark, then the header, then a `meta` tag. */
export function readPage(bytes: Buffer, contentType: string | undefined): Reading {
  const mime = mimeOf(contentType);
  const encoding = sniffEncoding(bytes, {
    transportLayerEncodingLabel: mime?.params.get("charset") ?? undefined,
    defaultEncoding: isUtf8(bytes) ? "UTF-8" : "windows-1252",
  });
  const source = legacyHookDecode(bytes, encoding);
  const page: Reading = {
    contentType: `${mime?.essence}; charset=${encoding}`,
    title: "",
    text: "",
    links: [],
    robotsTags: [],
  };
  if (mime?.essence === "text/plain") return { ...page, text: plain(source) };

  let [title, heading, text] = ["", "", ""];
  /** The depth of the element that each began at, while it is open. */
  let [unreadAt, titleAt, headingAt] = [0, 0, 0];
  parse(source, false, {
    open(name, attributes, depth) {
      noteLinks(page, name, attributes);
      if (unreadAt) return;
      if (UNREAD.has(name) || MENU_ROLES.has(attributes.role ?? "") || attributes.hidden === "")
        unreadAt = depth;
      else if (name === "title") [unreadAt, titleAt] = [depth, title ? 0 : depth];
      else if (name === "h1" && !heading) headingAt = depth;
      if (!INLINE.has(name)) text += BREAK;
    },
    text(piece) {
      if (titleAt) title += piece;
      if (unreadAt) return;
      if (headingAt) heading += piece;
      text += piece;
    },
    close(name, depth) {
      if (depth === unreadAt) unreadAt = titleAt = 0;
      if (depth === headingAt) headingAt = 0;
      if (!unreadAt && !INLINE.has(name)) text += BREAK;
    },
  });
  const shortTitle = (plain(title) || plain(heading)).slice(0, MAX_TITLE_LENGTH).replace(/\p{Cs}$/u, "");
  return { ...page, title: shortTitle, text: plain(text) };
}

function noteLinks(page: Reading, name: string, attributes: Record<string, string>): void {
  const { href, src, rel = "", content = "" } = attributes;
  if (href !== undefined && (name === "a" || name === "area") && !/\bnofollow\b/i.test(rel))
    page.links.push(href);
  else if (src && (name === "frame" || name === "iframe")) page.links.push(src);
  else if (name === "base") page.base ??= href;
  else if (name === "meta" && ["robots", AGENT].includes(attributes.name?.toLowerCase() ?? ""))
    page.robotsTags.push(content);
}

/** A list of pages, or of more sitemaps: XML, or a URL on each line. */
export function readSitemap(bytes: Buffer): { pages: string[]; sitemaps: string[] } {
  const source = legacyHookDecode(bytes);
  if (!/^\s*</.test(source)) return { pages: source.match(/^http\S+/gm) ?? [], sitemaps: [] };
  const locations: string[] = [];
  let [isIndex, isInside] = [false, false];
  parse(source, true, {
    open(name) {
      isIndex ||= name === "sitemapindex";
      isInside = name === "loc";
      if (isInside) locations.push("");
    },
    text(piece) {
      if (isInside) locations.push(locations.pop() + piece);
    },
    close() {
      isInside = false;
    },
  });
  return isIndex ? { pages: [], sitemaps: locations } : { pages: locations, sitemaps: [] };
}

interface Listener {
  open(name: string, attributes: Record<string, string>, depth: number): void;
  text(piece: string): void;
  close(name: string, depth: number): void;
}

function parse(source: string, xmlMode: boolean, { open, text, close }: Listener): void {
  let depth = 0;
  const handler: Partial<Handler> = {
    onopentag: (name, attributes) => (++depth > MAX_DEPTH ? parser.pause() : open(name, attributes, depth)),
    ontext: text,
    onclosetag: (name) => close(name, depth--),
  };
  const parser = new Parser(handler, { xmlMode });
  parser.end(source);
}
