// Casebook's manual and case studies as a small site of plain pages, so that there is something to crawl with no network.
import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { posix } from "node:path";
import type { RequestHandler } from "@casebook/platform/service";
import { DEMO_SITE } from "./api.ts";

const ROOT = new URL("../../../", import.meta.url);
/** No other file can be asked for. */
const PUBLISHED = /^(docs\/[a-z-]+|(services\/[a-z]+\/|packages\/platform\/src\/[a-z]+\/)?README)\.md$/;

async function render(markdown: string, path: string): Promise<string> {
  const { Marked } = await import("marked");
  const marked = new Marked({
    renderer: {
      html: () => "",
      image: () => "",
      code: ({ lang }) => lang === "mermaid" && "",
      // The source files are not part of this site.
      link({ href, tokens }) {
        const target = posix.join(posix.dirname(path), href.replace(/#.*/, ""));
        return !PUBLISHED.test(target) && this.parser.parseInline(tokens);
      },
    },
  });
  const title = await marked.parseInline(/^# (.+)/.exec(markdown)?.[1] ?? "");
  return `<!doctype html><html lang="en"><title>${title}</title><main>${await marked.parse(markdown)}</main></html>`;
}

export const demoSite: RequestHandler = async (req, res, next) => {
  const path = req.path.startsWith(DEMO_SITE) ? req.path.slice(DEMO_SITE.length) : "";
  const markdown =
    req.method === "GET" &&
    PUBLISHED.test(path) &&
    (await readFile(new URL(path, ROOT), "utf8").catch(() => ""));
  if (!markdown) return next();
  const html = await render(markdown, path);
  res.set({ "content-security-policy": "default-src 'none'", etag: `"${hash("md5", html)}"` });
  res.type("html").send(html);
};
