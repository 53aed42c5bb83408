// Which paths can be stored. The server and every client apply the same rules, so no path leads out of a folder.

/** The folder in which a client keeps its state. */
export const STATE_FOLDER = ".casebook";

const MAX_PATH_BYTES = 1024;
const utf8 = new TextEncoder();

/** As a file system that is blind to case, or to invisible characters, would see it. */
const isStateFolder = (name: string) =>
  name
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "")
    .normalize("NFKC")
    .toLowerCase() === STATE_FOLDER;

/** Why a path cannot be stored, if it cannot. Paths are compared exactly: neither case nor Unicode form is folded. */
export function faultOfPath(path: string): string | undefined {
  if (/[\0\p{Cs}]/u.test(path)) return "must not contain NUL or half a surrogate pair";
  if (3 * path.length > MAX_PATH_BYTES && utf8.encode(path).length > MAX_PATH_BYTES)
    return `must be at most ${MAX_PATH_BYTES} bytes`;
  if (/(^|\/)\.{0,2}(\/|$)/.test(path)) return "must be names joined by slashes, none of them empty, . or ..";
  if (/casebook|[^ -~]/i.test(path) && path.split("/").some(isStateFolder))
    return `must not use the name ${STATE_FOLDER}`;
}
