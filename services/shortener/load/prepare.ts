// The links that are popular before a load begins.
import { randomUUID } from "node:crypto";
import { connect } from "@casebook/platform/api";
import { concurrently, type Load } from "@casebook/platform/lab";
import { api } from "../src/api.ts";
import type { Link } from "./ledger.ts";

const POPULAR_LINKS = 300;

export const prepare: Load["prepare"] = async (stack, { token }) => {
  const links: Link[] = [];
  await concurrently(POPULAR_LINKS, 16, async () => {
    const name = randomUUID();
    const body = { url: `https://example.com/${name}` };
    links.push({ name, ...(await connect(stack.url, token)(api.createLink, { body })) });
  });
  // A HEAD fills the cache and is not a click. One after the other, two reach both of two instances.
  for (const { shortUrl } of links)
    for (let time = 0; time < 2; time++) await fetch(shortUrl, { method: "HEAD", redirect: "manual" });
  return { links };
};
