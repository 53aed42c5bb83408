// Sample files that are the same for the same seed. Half of the lines draw a key evenly, and half by Zipf's law, so a
// few keys are very frequent and most are rare, as in a log.
import { avalanche } from "@casebook/hashing";
import type { Output } from "./output.ts";

const SYLLABLES =
  "ba be ca co da de fi fo ga gu ha jo ka ki la lo ma mi na no pa po ra re sa so ta ti vo wa xi zu".split(
    " ",
  );
const DOMAINS = ["com", "com", "org", "net", "io", "dev", "co.uk", "de"];
const WORDS_PER_LINE = 10;

/** A different word for each number. */
function wordOf(number: number): string {
  let word = "";
  for (let left = number + 1; left > 0; left = Math.floor((left - 1) / 32))
    word += SYLLABLES[(left - 1) % 32];
  return word;
}
const WORDS = Array.from({ length: 4096 }, (_, number) => wordOf(number + 32));

function urlOf(key: number): string {
  const hash = avalanche(key + 1);
  const site = (hash >>> 22) * ((hash >>> 20) & 3);
  const path = `${WORDS[hash & 63]}/${WORDS[(hash >>> 6) & 4095]}-${WORDS[(hash >>> 9) & 4095]}`;
  return `https://${site % 3 ? "www." : ""}${WORDS[site]}.${DOMAINS[site % 8]}/${path}/${key}${key % 4 ? "" : "?ref=feed"}`;
}

function addressOf(key: number): string {
  const hash = avalanche(key + 1);
  return `${hash >>> 24}.${(hash >>> 16) & 255}.${(hash >>> 8) & 255}.${hash & 255}`;
}

/** Each makes a line, given a way to draw keys. */
const LINES = {
  ipv4: (draw) => addressOf(draw()),
  urls: (draw) => urlOf(draw()),
  integers: (draw) => String(draw()),
  numbers: (draw) => String(draw() / 1000),
  text: (draw) => `${Array.from({ length: WORDS_PER_LINE }, () => wordOf(draw(1))).join(" ")}.`,
} satisfies Record<string, (draw: (skewed?: number) => number) => string>;

export const KINDS = Object.keys(LINES);

export interface Sample {
  kind: keyof typeof LINES;
  lines: number;
  /** How many keys there are to draw from. By default, half as many as there are lines. */
  keys?: number;
  seed?: number;
}

export async function generate(
  { kind, lines, keys = Math.ceil(lines / 2), seed = 1 }: Sample,
  output: Output,
) {
  let state = avalanche(seed);
  const random = () => {
    state = (state + 0x9e3779b9) | 0;
    return (avalanche(state) >>> 0) / 2 ** 32;
  };
  const range = Math.log(keys + 1);
  const draw = (skewed = 0.5) =>
    Math.floor(random() < skewed ? Math.exp(range * random()) - 1 : keys * random());
  for (let left = lines; left > 0; ) {
    let some = "";
    for (; left > 0 && some.length < 8192; left--) some += `${LINES[kind](draw)}\n`;
    output.text(some);
    if (output.isFull) await output.flush();
  }
}
