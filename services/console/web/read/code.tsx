// Highlighted source, made of elements and text nodes.

import { toJsxRuntime } from "hast-util-to-jsx-runtime";
import bash from "highlight.js/lib/languages/bash";
import json from "highlight.js/lib/languages/json";
import lua from "highlight.js/lib/languages/lua";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";
import { useMemo } from "react";
import { Fragment, jsx, jsxs } from "react/jsx-runtime";
import { scrolling } from "../parts/scrolling.ts";

const lowlight = createLowlight({ bash, json, lua, sql, typescript, yaml });

/** `language` may be the extension of a file. */
export function Code({ text, language, numbered }: { text: string; language: string; numbered?: boolean }) {
  const code = text.trimEnd();
  const highlighted = useMemo(
    () =>
      lowlight.registered(language)
        ? toJsxRuntime(lowlight.highlight(language, code), { Fragment, jsx, jsxs })
        : code,
    [code, language],
  );
  return (
    <pre {...scrolling("code")}>
      {numbered && (
        <span className="numbers" aria-hidden="true">
          {code
            .split("\n")
            .map((_, line) => line + 1)
            .join("\n")}
        </span>
      )}
      <code>{highlighted}</code>
    </pre>
  );
}
