import { fileURLToPath } from "node:url";

/** Where Vite puts the pages. */
export const BUILT = fileURLToPath(new URL("../dist/", import.meta.url));
