// A Markdown file, with its contents beside it. A link to code opens that file in their place. Raw HTML in the file
// is dropped, and nothing here is ever set as HTML.

import { slug } from "github-slugger";
import { lazy, Suspense, useEffect, useMemo } from "react";
import Markdown, { type Components } from "react-markdown";
import rehypeSlug from "rehype-slug";
import remarkGfm from "remark-gfm";
import { Link, useSearchParams } from "wouter";
import { scrolling } from "../parts/scrolling.ts";
import { Loaded, Loading } from "../parts/states.tsx";
import { useStudies } from "../shell/calls.ts";
import { Code } from "./code.tsx";
import { follow, useSource } from "./source.ts";
import { Viewer } from "./viewer.tsx";
import "../styles/read.css";

const Diagram = lazy(() => import("./diagram.tsx"));

export function Document({ path }: { path: string }) {
  const file = useSearchParams()[0].get("file");
  return (
    <Loaded answer={useSource(path)}>
      {(source) => {
        const text = "text" in source ? source.text : "";
        return (
          <div className="document" data-viewing={Boolean(file)}>
            <Article path={path} text={text} />
            {file ? <Viewer path={file} /> : <Contents text={text} />}
          </div>
        );
      }}
    </Loaded>
  );
}

const Contents = ({ text }: { text: string }) => (
  <nav className="contents" aria-label="On this page">
    {[...text.matchAll(/^## (.+)$/gm)].map(([, heading = ""]) => (
      <a key={heading} href={`#${slug(heading)}`}>
        {heading}
      </a>
    ))}
  </nav>
);

function Article({ path, text }: { path: string; text: string }) {
  const studies = useStudies().data?.items;
  useEffect(() => {
    document.getElementById(decodeURIComponent(location.hash.slice(1)))?.scrollIntoView();
  }, []);

  return useMemo(() => {
    const components: Components = {
      ...BLOCKS,
      a({ href = "", children }) {
        if (/^(#|[a-z]+:)/.test(href))
          return (
            <a href={href} rel="noreferrer">
              {children}
            </a>
          );
        const target = follow(path, href, studies ?? []);
        const to = "page" in target ? target.page : `${location.pathname}?file=${target.file}`;
        return <Link href={to}>{children}</Link>;
      },
    };
    return (
      <article>
        <Markdown
          skipHtml
          disallowedElements={["h1", "img"]}
          remarkPlugins={[remarkGfm]}
          rehypePlugins={[rehypeSlug]}
          components={components}
        >
          {text}
        </Markdown>
      </article>
    );
  }, [path, text, studies]);
}

const BLOCKS: Components = {
  pre({ node }) {
    const [code] = node?.children ?? [];
    if (code?.type !== "element") return null;
    const text = code.children.map((child) => (child.type === "text" ? child.value : "")).join("");
    const language = String(code.properties.className ?? "").replace("language-", "");
    if (language !== "mermaid") return <Code text={text} language={language} />;
    return (
      <Suspense fallback={<Loading />}>
        <Diagram text={text} />
      </Suspense>
    );
  },
  table: ({ children }) => (
    <div {...scrolling()}>
      <table>{children}</table>
    </div>
  ),
  // The corner of a table of figures names nothing.
  th: ({ children, style }) => (children ? <th style={style}>{children}</th> : <td />),
};
