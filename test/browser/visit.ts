// A visit to the console in real Chromium. The test fails if a page logs an error, breaks its content security
// policy or asks for anything from another origin.
import { join } from "node:path";
import axe from "axe-core";
import { execa } from "execa";
import { type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, expect, inject, onTestFinished } from "vitest";
import { signInLinkIn } from "../e2e/stack.ts";
import { ROOT } from "../rules/repository.ts";

const { url, env, chromium: executablePath } = inject("console");
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
afterAll(() => browser.close());

export const origin = url;
/** Text that would show if it were ever taken for markup, or for a shell's syntax. */
export const HOSTILE = `<img src=x onerror=alert(1)> '$(echo no)' & "é字"`;

export const casebook = (...args: string[]) =>
  execa(process.execPath, [join(ROOT, "infra/bin/casebook.mjs"), ...args], {
    env,
    extendEnv: false,
    stdin: "ignore",
  });
export const shell = (script: string) =>
  execa("bash", ["-euc", script], { env, extendEnv: false, cwd: ROOT });
export const newSignInLink = async () => signInLinkIn((await casebook("up")).stdout);

interface Options extends BrowserContextOptions {
  /** The statuses that the test brings about on purpose. The browser logs each as an error. */
  refusals?: number[];
}

export async function visit(path: string, { refusals = [], ...options }: Options = {}) {
  const context = await browser.newContext({
    baseURL: url,
    viewport: { width: 1440, height: 900 },
    ...options,
  });
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    const isExpected = refusals.some((status) => message.text().includes(`status of ${status}`));
    if (message.type() === "error" && !isExpected) faults.push(message.text());
  });
  page.on("request", (request) => {
    if (!/^(data|blob):/.test(request.url()) && new URL(request.url()).origin !== url)
      faults.push(request.url());
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(path);

  return {
    page,
    faults,
    press: (name: string | RegExp, within: Locator | Page = page) =>
      within.getByRole("button", { name, exact: true }).first().click(),
    type: (label: string, text: string, within: Locator | Page = page) =>
      within.getByLabel(label, { exact: true }).fill(text),
    sees: (text: string | RegExp, within: Locator | Page = page) => within.getByText(text).first().waitFor(),
    card: (name: string) => page.getByRole("region", { name, exact: true }),
    inspector: page.getByRole("complementary"),
    /** Once the page has loaded: axe finds nothing, and nothing is wider than the window. */
    async audit() {
      await expect.poll(() => page.getByRole("status", { name: "Loading" }).count()).toBe(0);
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate<axe.AxeResults>(
        "axe.run({ preload: false, resultTypes: ['violations'] })",
      );
      expect(
        violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${page.url()} ${id}: ${html}`)),
      ).toEqual([]);
      expect(await page.evaluate("document.documentElement.scrollWidth - innerWidth"), page.url()).toBe(0);
    },
  };
}

let operator: BrowserContextOptions["storageState"];

export async function visitAsOperator(path: string, options?: Options) {
  if (!operator) {
    const { page } = await visit(await newSignInLink());
    await page.getByRole("heading", { name: "Map" }).waitFor();
    operator = await page.context().storageState();
    await page.close();
  }
  return visit(path, { storageState: operator, ...options });
}

/** Keeps the requests that match waiting, until the returned function is called. */
export async function hold(page: Page, url: RegExp) {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route(url, (route) => released.then(() => route.continue()));
  return release;
}

/** The figure under a name, in a row of them. */
export const stat = (within: Locator, name: string) =>
  within
    .locator(`dt:text-is("${name}") + dd`)
    .innerText()
    .then((text) => Number.parseFloat(text.replaceAll(",", "")));
