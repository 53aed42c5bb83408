// The search box on every page, and the study's app.
import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { HOSTILE, visit, visitAsOperator } from "./visit.ts";

test("anyone can search the case studies from the sidebar, and go to one", async () => {
  const { page, type, audit } = await visit("/manual");
  await type("Search Casebook", '"news feed" celebrities fan-out');
  await page.keyboard.press("Enter");
  const first = page.getByRole("main").getByRole("link").first();
  await expect.poll(() => first.locator("mark").allInnerTexts()).toEqual(["News feed"]);
  await audit();
  await first.click();
  await page.waitForURL(/\/studies\/feed\/read$/);
});

test("search: a site is crawled, and its text is shown as text", async () => {
  const escaped = HOSTILE.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const site = createServer((_req, res) => res.end(`<title>${escaped}</title>𠮷 zqwombats ${escaped}`));
  await once(site.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void site.close());

  const { page, type, press, sees, card, audit } = await visitAsOperator("/studies/search");
  await type("Start at", `http://127.0.0.1:${site.address().port}/`);
  await page.getByLabel("Allow a private address").check();
  await press("Crawl");
  await sees(/^searchable · 1 fetched$/, card("Crawl a site"));

  await type("Search for", "zqwombat");
  await page.keyboard.press("Enter");
  await card("Search").getByRole("link", { name: HOSTILE }).waitFor();
  expect(await card("Search").locator("mark").allInnerTexts()).toEqual(["zqwombats"]);
  await audit();
});
