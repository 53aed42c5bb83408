// The project's published files, and where a link between them leads in the console.
import { api, type Study } from "../../src/api.ts";
import { anyone, useAnswer } from "../shell/calls.ts";

export const useSource = (path: string) => useAnswer(anyone, api.source, { query: { path } });

/** A page of the console, or a file to open beside this one. */
export function follow(from: string, href: string, studies: Study[]): { page: string } | { file: string } {
  const { pathname, hash } = new URL(href, `file:///${from}`);
  const path = pathname.slice(1).replace(/\/$/, "");
  if (!path.endsWith(".md")) return { file: path };
  const study = studies.find(({ readme }) => readme === path);
  return { page: `${study ? `/studies/${study.name}/read` : `/manual/${path}`}${hash}` };
}
