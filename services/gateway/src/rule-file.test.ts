import { expect, test } from "vitest";
import { parseRules } from "./rule-file.ts";

const good = `limits:
  - name: first
    path: /api/**
    per: user
    limit: 100
    window: 1m
`;

test("a file saved on Windows reads the same, and an ID keeps all its digits", () => {
  const text = `${good}    except: { users: [9007199254740993] }\n`;
  const rules = parseRules("f", `\ufeff${text.replaceAll("\n", "\r\n")}`);
  expect(rules).toEqual(parseRules("f", text));
  expect(rules).toMatchObject([
    { limit: 100, window: 60_000, except: { users: new Set(["9007199254740993"]) } },
  ]);
});

test("every rule may share one anchor", () => {
  const rule = (n, except) =>
    `${good.replace("limits:\n", "").replace("first", `r${n}`)}    except: ${except}\n`;
  const others = Array.from({ length: 200 }, (_, n) => rule(n + 1, "*office"));
  const text = `limits:\n${rule(0, "&office { addresses: [10.0.0.0/8] }")}${others.join("")}`;
  expect(parseRules("f", text)).toHaveLength(201);
});

test("a file may state its format's version", () => {
  expect(parseRules("f", `version: 1\n${good}`)).toEqual(parseRules("f", good));
});

test.each([
  ["", 'f:1: the file must start with "limits:".'],
  [`version: 2\n${good}`, "f:1: version must be 1"],
  ["limits:\n", "f:1: limits must be a list of rules"],
  [good.replace("limit: 100", "limt: 100"), "f:5: limt is not a known field."],
  [good.replace("    per: user\n", ""), "f:2: per must be one of caller, user"],
  [good.replace("100", "1,000"), "f:5: limit must be a whole number"],
  [good.replace("1m", "60"), "f:6: window must be a time"],
  [good.replace("/api/**", "/api/*.json"), "f:3: path may use * and ** only as whole segments."],
  [good.replace("/api/**", "**"), "f:3: ** names no anchor."],
  [`a: &a [x]\nb: &b [${"*a,".repeat(200)}]\nc: [${"*b,".repeat(200)}]`, "f:1: its aliases repeat too much."],
  [good.replace("    per", "\tper"), "f:4: "],
  [`${good}    limit: 5\n`, "f:7: Map keys must be unique."],
  [`${good}    methods: [get]\n`, "f:7: methods must be one of GET"],
  [`${good}    only:\n      addresses: [10.0.0.0/99]\n`, "f:8: addresses must list addresses or ranges"],
  [`${good}    algorithm: sliding-counter\n    bucket: 7s\n`, "f:8: bucket must divide the window"],
  [`${good}    algorithm: leaky-bucket\n`, "f:2: burst must be small enough"],
  [good + good.replace("limits:\n", ""), "f:7: name is used by an earlier rule."],
])("mistake %# is named by its line", (text, message) => {
  expect(() => parseRules("f", text)).toThrow(message);
});
