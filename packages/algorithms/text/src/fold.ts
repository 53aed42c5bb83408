// The one analyzer. Two texts match when they fold to the same string, so whatever is indexed and whatever is asked
// for must both come through here. Stored keys depend on the result: a change to it needs a migration.

/** Most text is printable ASCII with single spaces, and needs only lowering. */
const isPlain = (text: string) => !/[^ -~]|^ | {2}/.test(text);

/** Letters whose accent Unicode does not treat as one, and marks that keyboards disagree on. */
const RESPELLED: Record<string, string> = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  đ: "d",
  ð: "d",
  ħ: "h",
  ł: "l",
  ŧ: "t",
  // Lowering picks the final sigma at the end of a word, and the end of a prefix looks like one.
  ς: "σ",
  "‘": "'",
  "’": "'",
  "“": '"',
  "”": '"',
};
const RESPELLABLE = new RegExp(`[${Object.keys(RESPELLED).join("")}]`, "g");

/**
 * Drops case, width, Latin accents and invisible characters. The marks of other scripts stay, since か and が, or
 * и and й, are different letters. Nothing is split into words, so Chinese and Japanese need no dictionary. A final
 * space stays too: "new " is a prefix of "new york", and not of "news".
 */
export function fold(text: string): string {
  if (isPlain(text)) return text.toLowerCase();
  return text
    .normalize("NFKD")
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .replace(/(\p{Script=Latin})\p{M}+/gu, "$1")
    .toUpperCase()
    .toLowerCase()
    .replace(RESPELLABLE, (letter) => RESPELLED[letter] ?? letter)
    .replace(/\s+/g, " ")
    .trimStart()
    .normalize("NFC");
}

/**
 * A text as it is shown: as it was written, less stray spaces, byte order marks (which `\s` would take for spaces) and
 * the marks that turn the text around it. It matches whatever it matched before.
 */
export function tidy(text: string): string {
  if (isPlain(text)) return text.trimEnd();
  return text
    .replace(/[\p{Bidi_Control}\ufeff]/gu, "")
    .replace(/\s+/g, (spaces) => (spaces === "\u3000" ? spaces : " "))
    .trim()
    .normalize("NFC");
}
