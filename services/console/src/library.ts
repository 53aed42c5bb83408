// What may be read: the README, and whatever can be reached from it by links. A request only ever picks from that
// list, so no path that it makes up, and no file that someone has left in the checkout, is served.
import { lstat, readFile } from "node:fs/promises";
import { posix } from "node:path";
import { Problem } from "@casebook/platform/api";
import type { Study } from "./api.ts";

const FRONT_PAGE = "README.md";
/** A relative link that is not an image. */
const LINK = /(?<!!)\[[^\]]*\]\(([\w./-]+)[#)]/g;

export interface Catalogue {
  root: URL;
  studies: Record<string, { readme: URL; service?: string }>;
}

export class Library {
  readonly studies: Study[] = [];
  readonly #root: URL;
  readonly #published = new Set<string>();

  private constructor(root: URL) {
    this.#root = root;
  }

  static async open({ root, studies }: Catalogue): Promise<Library> {
    const library = new Library(root);
    await library.#publish(FRONT_PAGE);
    const rows = (await library.#text(FRONT_PAGE)).split("\n").map((line) => line.split("|"));
    for (const [name, { readme: url, service }] of Object.entries(studies)) {
      const readme = url.href.slice(root.href.length);
      const [, link = "", ideas = ""] = rows.find((cells) => cells[1]?.includes(`](${readme})`)) ?? [];
      const title = /\[(.+)\]/.exec(link)?.[1] ?? name;
      library.studies.push({ name, title, ideas: ideas.trim(), service, readme });
    }
    return library;
  }

  /** A directory is only those of its files that are published. */
  async read(path: string): Promise<{ text: string } | { files: string[] }> {
    if (this.#published.has(path)) return { text: await this.#text(path) };
    const files = [...this.#published].filter((file) => file.startsWith(`${path}/`)).sort();
    if (files.length === 0) throw new Problem(404, "The manual links to no such file.");
    return { files };
  }

  async caseStudy(name: string): Promise<string> {
    const study = this.studies.find((study) => study.name === name);
    if (!study) throw new Problem(404, "There is no such study.");
    return this.#text(study.readme);
  }

  #text(path: string): Promise<string> {
    return readFile(new URL(path, this.#root), "utf8");
  }

  async #publish(path: string): Promise<void> {
    if (this.#published.has(path) || path.startsWith("..")) return;
    const entry = await lstat(new URL(path, this.#root)).catch(() => undefined);
    if (!entry?.isFile()) return;
    this.#published.add(path);
    if (!path.endsWith(".md")) return;
    for (const [, link = ""] of (await this.#text(path)).matchAll(LINK))
      await this.#publish(posix.join(posix.dirname(path), link));
  }
}
