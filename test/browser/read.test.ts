// What needs no account: the case studies, their labs, the manual and the API reference.
import { readFileSync } from "node:fs";
import { STUDIES } from "@casebook/infra/studies";
import { expect, test } from "vitest";
import { casebook, visit, visitAsOperator } from "./visit.ts";

const PHONE = { viewport: { width: 360, height: 740 }, colorScheme: "dark" };

test.each(Object.entries(STUDIES))(
  "%s has its diagrams, its labs, and an app that fits a phone in the dark",
  async (name, study) => {
    const { page, audit, inspector } = await visitAsOperator(`/studies/${name}/read`, PHONE);
    const readme = readFileSync(study.readme, "utf8");
    const diagrams = page.getByRole("img", { name: "A diagram" });
    await expect
      .poll(() => diagrams.evaluateAll((all) => all.filter((image) => image.naturalWidth > 0).length))
      .toBe(readme.split("```mermaid").length - 1);
    const drawn = decodeURIComponent(
      (await diagrams.evaluateAll((all) => all.map((image) => image.src))).join(),
    );
    for (const [, block] of readme.matchAll(/```mermaid(.*?)```/gs))
      for (const [, label] of block.matchAll(/[[({]([\w ,?-]+)[\])}]/g))
        expect(drawn).toContain(`>${label}<`);
    await audit();

    await page.getByRole("link", { name: "Labs", exact: true }).click();
    // A lab is shown with the study that records it, which may be a part of the one that it is named after.
    const owner = study.partOf ?? name;
    for (const lab of Object.keys((await STUDIES[owner].parts()).labs))
      if (readme.includes(`figures: ${owner}/${lab} `))
        await page.getByText(`casebook -- lab ${owner}/${lab}`).waitFor();
    await audit();

    await page.getByRole("link", { name: "Try", exact: true }).click();
    await inspector.waitFor();
    await audit();
  },
);

test.each([{}, PHONE])(
  "a link to code opens it in place, by keyboard, and Escape returns to the link (%j)",
  async (options) => {
    const { page, sees, audit } = await visit("/studies/shortener/read", options);
    const link = page.getByRole("link", { name: "codes.ts" }).first();
    await link.press("Enter");
    const viewer = page.getByRole("dialog", { name: "services/shortener/src/codes.ts" });
    await sees("snowflakeCodes", viewer.locator(".hljs-title"));
    await audit();
    await page.keyboard.press("Escape");
    await viewer.waitFor({ state: "detached" });
    expect(await link.evaluate((element) => element === document.activeElement)).toBe(true);
    await page.getByRole("link", { name: "the cache", exact: true }).click();
    await page.getByRole("heading", { name: "Cache", level: 1 }).waitFor();
  },
);

test("a lab shows the recorded figures until the reader has run it", async () => {
  const { card, sees, press, audit } = await visit("/studies/gateway/labs");
  const lab = card("gateway/rebalance");
  await sees("These are the recorded figures", lab);
  await sees("casebook -- bench gateway/ring");
  const [{ method }] = JSON.parse((await casebook("lab", "gateway/rebalance", "--quick", "--json")).stdout);
  await sees("You ran it", lab);
  await sees(method, lab);
  await audit();
  await press("Recorded", lab);
  await sees("These are the recorded figures", lab);
});

test("the manual and the API reference are reached from a phone's menu, and the theme is remembered", async () => {
  const { page, press, sees, audit } = await visit("/", PHONE);
  await press("Use the light theme");
  await press("Menu");
  await page.getByRole("link", { name: "Manual" }).click();
  await page.getByRole("link", { name: "Architecture" }).click();
  await sees("The change journal");
  await audit();

  await page.goto("/reference/shortener");
  await page.getByRole("button", { name: "Use the dark theme" }).waitFor();
  await page.getByText("Shorten a URL.").click();
  await sees("Idempotency-Key (header)");
  await sees("shortUrl");
  await audit();

  await page.goto("/no/such/page");
  await sees("No such page");
});

test("the map fits a phone", async () => {
  const { sees, audit } = await visitAsOperator("/", PHONE);
  await sees("Consumer lag");
  await audit();
});
