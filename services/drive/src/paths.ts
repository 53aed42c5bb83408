// Paths within a namespace: names joined by slashes.

/** The folders above a path, from the top down. */
export function ancestorsOf(path: string): string[] {
  const ancestors: string[] = [];
  for (let slash = path.indexOf("/"); slash >= 0; slash = path.indexOf("/", slash + 1))
    ancestors.push(path.slice(0, slash));
  return ancestors;
}

/** A folder comes before what is in it. */
export const byPath = (a: { path: string }, b: { path: string }) => (a.path < b.path ? -1 : 1);

/** For a message. A name may hold anything, and must not drive the terminal. */
export const quoted = (path: string) =>
  JSON.stringify(path).replace(/\p{Cc}/gu, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
