// The demo crawls Casebook's own manual, which the service serves.
import type { Seed } from "@casebook/platform/lab";
import { api, DEMO_SITE } from "./api.ts";
import { untilSearchable } from "./waiting.ts";

export const seed: Seed = async (as, signIn) => {
  const [call, { url }] = [await as("operator"), await signIn("operator")];
  const body = { urls: [`${url}${DEMO_SITE}README.md`], allowPrivate: [url], delayMs: 0, maxSeconds: 60 };
  await untilSearchable(call, await call(api.startCrawl, { body }));
};
