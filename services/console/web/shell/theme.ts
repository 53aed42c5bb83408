// Light or dark: as the system says, until the reader chooses.
import { z } from "zod";
import { savedStore, store } from "../parts/store.ts";

const query = matchMedia("(prefers-color-scheme: dark)");
const system = store(query.matches);
query.addEventListener("change", () => system.set(query.matches));

export const chosenTheme = savedStore("casebook.theme", z.enum(["light", "dark"]));

export function useTheme() {
  const isDark = system.useValue();
  return chosenTheme.useValue() ?? (isDark ? "dark" : "light");
}
