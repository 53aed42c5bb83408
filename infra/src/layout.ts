// Where Casebook's own files are. A package has the same tree as a checkout, and its bundles ready in `dist/`, but
// neither dependencies nor a compiler.
import { existsSync } from "node:fs";
import { Fixable } from "@casebook/platform/flow";

export const ROOT = new URL("../../", import.meta.url);
export const DIST = new URL("dist/", ROOT);
/** npm never packs a lockfile. */
export const IS_CHECKOUT = existsSync(new URL("package-lock.json", ROOT));

export function requireCheckout(what: string): void {
  if (!IS_CHECKOUT)
    throw new Fixable(
      `${what} needs a checkout: clone Casebook, and run it there with "npm run casebook -- …".`,
    );
}
