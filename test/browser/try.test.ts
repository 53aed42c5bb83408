// The main flow of each study's app.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { HOSTILE, hold, shell, stat, visitAsOperator } from "./visit.ts";

test("shortener: a link gets a QR code, and its clicks arrive", async () => {
  const { page, type, press, sees, card, inspector, audit } = await visitAsOperator("/studies/shortener", {
    refusals: [400],
  });
  await type("Long URL", "javascript:alert(1)");
  await press("Shorten");
  await sees("url must start with http:// or https://");
  await type("Long URL", "https://example.com/from-the-console");
  await type("Alias (optional)", "from-the-console");
  await press("Shorten");
  await page.getByRole("img", { name: /QR code of http.*\/from-the-console/ }).waitFor();
  await sees("No clicks yet");
  await sees(/app;dur=/, inspector);
  await press("Send 20 demo clicks");
  await expect.poll(() => stat(card("Watch its clicks"), "clicks")).toBe(20);
  await page.getByRole("img", { name: /^Referrers/ }).waitFor();
  await audit();
  await press("Delete from-the-console");
  await page.getByRole("link", { name: /from-the-console/ }).waitFor({ state: "detached" });
});

test("cache: a first visit is answered by Postgres, and a later one from memory", async () => {
  const { press, sees, card, inspector, audit } = await visitAsOperator("/studies/cache");
  await press("Make a new link");
  await press("Visit it");
  await sees("cache;desc=postgres", inspector);
  await expect.poll(() => press("Visit it").then(() => card("Visits").innerText())).toContain("local");
  await press("Visit a code that does not exist");
  await sees("404, no such link");
  await audit();
});

test("gateway: a limit drains, and a new node takes about its share of the keys", async () => {
  const { page, press, sees, card, audit } = await visitAsOperator("/studies/gateway", { refusals: [429] });
  await press("sliding-log");
  await press("Send eight at once");
  const calls = page.getByRole("list", { name: "Calls" });
  await expect.poll(() => calls.getByText(/429, wait \d+ s/).count()).toBe(3);
  await expect.poll(() => calls.getByText("admitted").count()).toBe(5);
  await press("Add a node");
  await sees("5 nodes");
  const ring = card("Add a node to the ring");
  expect(await stat(ring, "keys moved")).toBeCloseTo(20, -1);
  expect(await stat(ring, "by modulo")).toBeCloseTo(80, -1);
  await audit();
});

test("accounts: a handle is checked as it is typed, and a key is made and deleted", async () => {
  const { type, press, sees, inspector, audit, page } = await visitAsOperator("/studies/accounts");
  await sees("GET /api/accounts/devices", inspector);
  await type("Handle", "alice");
  await page.getByText("Taken", { exact: true }).waitFor();
  await sees("cache;desc=postgres", inspector);
  await type("Handle", "nobody-yet");
  await page.getByText("Free", { exact: true }).waitFor();
  await press("Make a key");
  await sees(/^cbk_/);
  await audit();
  await press("Delete My script");
  await sees("No keys yet.");
  expect(await page.getByText(/^cbk_/).count()).toBe(0);
});

test("autocomplete: a phrase that ten demo users send trends, and is chosen by keyboard", async () => {
  const { page, type, press, sees, audit } = await visitAsOperator("/studies/autocomplete");
  // A phrase is suggested a moment after it is stored, and the box asks only when its text changes.
  const suggests = (text, name) =>
    expect
      .poll(
        async () => {
          if (await page.getByRole("option", { name }).isVisible()) return true;
          await type("Search for", "");
          await type("Search for", text);
        },
        { interval: 1000 },
      )
      .toBe(true);
  await type("Search for", "godel");
  await suggests("godel", /^Gödel numbering \d/);
  await type("Phrase", `zq ${HOSTILE}`);
  await press("Send as ten demo users");
  await page.getByRole("img", { name: `zq ${HOSTILE} 10` }).waitFor();
  await type("Search for", "zq");
  await suggests("zq", HOSTILE);
  await page.keyboard.press("ArrowDown");
  await audit();
  await page.keyboard.press("Enter");
  await sees(`Your search for “zq ${HOSTILE}” was counted.`);
});

test("feed: one demo user posts and another reads it, pushed or pulled; the curl command does the same", async () => {
  const { page, type, press, sees, inspector, audit } = await visitAsOperator("/studies/feed");
  const actAs = async (handle) => {
    await page.getByLabel("Acting as").selectOption(handle);
    await sees(`${handle}'s feed`);
  };
  const posts = (text) => page.getByRole("listitem").filter({ has: page.getByText(text, { exact: true }) });
  await actAs("alice");
  await type("What is happening?", HOSTILE);
  await press("Post");
  await posts(HOSTILE).waitFor();

  await press(/POST \/posts/, inspector);
  const { stdout } = await shell(await inspector.locator("pre").innerText());
  expect(JSON.parse(stdout.split("\r\n\r\n")[1])).toMatchObject({
    text: HOSTILE,
    author: { handle: "alice" },
  });

  await actAs("bob");
  expect(await inspector.getByText(/POST \//).count()).toBe(0);
  await expect.poll(() => press("Refresh").then(() => posts(HOSTILE).count())).toBe(2);
  await sees("pushed", posts(HOSTILE));
  await sees("pulled", posts("No one pushed this to you. You pulled it."));
  await press("Like 0", posts(HOSTILE));
  await posts(HOSTILE).getByRole("button", { name: "Like 1", pressed: true }).waitFor();
  await audit();
});

test("events: a repeated write makes no second event, and a burst is consumed", async () => {
  const { page, press, sees, audit } = await visitAsOperator("/studies/events");
  const row = async (topic) =>
    (await page.getByRole("row", { name: topic }).getByRole("cell").allInnerTexts()).slice(1).map(Number);
  await page.getByRole("row", { name: "feed.mentions" }).waitFor();
  const [[mentions], [fanouts]] = [await row("feed.mentions"), await row("feed.fanouts")];
  await press("Post, with a mention");
  await press("Send the same request again");
  await sees("Sent 2 times");
  await press("Post 200 at once");
  await expect.poll(async () => (await row("feed.fanouts"))[0]).toBeGreaterThan(fanouts + 200);
  await expect.poll(async () => (await row("feed.fanouts"))[1]).toBe(0);
  expect((await row("feed.mentions"))[0]).toBe(mentions + 1);
  await audit();
});

test("chat: a device that was offline catches up, and all three then show the same", async () => {
  const { type, press, sees, card, inspector, audit } = await visitAsOperator("/studies/chat");
  const [laptop, phone, alice] = ["operator's laptop", "operator's phone", "alice's phone"].map(card);
  for (const device of [laptop, phone, alice])
    await sees("Each device catches up from its own cursor.", device);
  await phone.getByRole("switch").click();
  await type("Message", HOSTILE, alice);
  await press("Send", alice);
  await sees(HOSTILE, laptop);
  await press("HTTP");
  await type("Message", "Sent by HTTP", laptop);
  await press("Send", laptop);
  await sees(/POST \/api\/chat\/conversations/, inspector);
  await sees("#5 · read", laptop);
  expect(await phone.getByText(HOSTILE).count()).toBe(0);

  await phone.getByRole("switch").click();
  await sees("Caught up on 2 messages", phone);
  const texts = await Promise.all(
    [laptop, phone, alice].map((device) => device.locator("li p").allInnerTexts()),
  );
  expect(texts[0].slice(-2)).toEqual([HOSTILE, "Sent by HTTP"]);
  expect(texts).toEqual([texts[0], texts[0], texts[0]]);
  await audit();
});

test("drive: an insert moves few blocks, a version is restored, and a page downloads as an attachment", async () => {
  const { page, press, sees, card, audit } = await visitAsOperator("/studies/drive");
  await press("Upload a sample file");
  const sample = card("sample.txt");
  expect(await stat(sample, "already stored")).toBe(0);
  await press("Insert 100 bytes at the start");
  await expect.poll(() => stat(sample, "already stored")).toBeGreaterThan(50);
  await audit();
  await press(/^Restore version/);
  await expect.poll(() => sample.getByRole("listitem").count()).toBe(3);

  // While one file's versions are on their way, another's must not stand in for them.
  const release = await hold(page, /versions\?.*limit=10/);
  const html = "<script>document.title = 'ran'</script>";
  await page
    .getByLabel("Or one of your own")
    .setInputFiles({ name: "it's <b>.html", mimeType: "text/html", buffer: Buffer.from(html) });
  await card("it's <b>.html").waitFor();
  expect(await card("it's <b>.html").getByRole("listitem").count()).toBe(0);
  release();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    press(/^Download version/, card("it's <b>.html")),
  ]);
  expect(readFileSync(await download.path(), "utf8")).toBe(html);
  await sees(/^attachment/);
});

test("notifications: an address is proved, and a message reaches it once its provider is mended", async () => {
  const { press, type, sees, card, audit } = await visitAsOperator("/studies/notifications");
  const [address, sandboxes, deliveries] = ["+12025550177", card("Sandboxes"), card("Deliveries")];
  await type("Email address, or phone number with +", "+1 (202) 555-0177");
  await press("Add");
  const newest = sandboxes.locator("details", { hasText: address.slice(1) }).locator("summary");
  await type("Code", /\d{6}/.exec(await newest.innerText())?.[0] ?? "");
  await press("Verify");
  await press(`Break ${address}`);
  await press("all", card("Preferences").getByRole("group", { name: "push" }));
  await card("Preferences").getByRole("button", { name: "all", pressed: false }).waitFor();

  await type("Subject", HOSTILE);
  await press("Send");
  await sees(HOSTILE, card("Inbox"));
  await sees(HOSTILE, sandboxes);
  await sees("skipped (turned off)", deliveries);
  await sees("failed (HTTP 429 20429)", deliveries);
  await press(`Mend ${address}`);
  await sees(/failed .* accepted \(HTTP 201 SM/, deliveries);
  await press(HOSTILE);
  await sees("accepted → opened", deliveries);
  await audit();
});

test("batch: less memory takes more passes, and gives the same answer", async () => {
  const { page, press, audit } = await visitAsOperator("/studies/batch");
  const passes = async () => Number(await page.locator("dt:text-is('Passes') + dd").innerText());
  const winners = () => page.getByRole("img", { name: "The most frequent" }).getAttribute("aria-label");
  const before = await winners();
  expect([before, await passes()]).toEqual([expect.stringContaining(": /page/0 3,"), 2]);
  await press("4 kB");
  await expect.poll(passes).toBeGreaterThan(2);
  expect(await winners()).toBe(before);
  await audit();
});
