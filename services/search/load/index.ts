// The load serves a made-up site from its own process, crawls the start of it, and knows what searches must find there.
import { hostname } from "node:os";
import type { Load } from "@casebook/platform/lab";
import { hostSettings, originOf, readSettings } from "@casebook/platform/service";
import { madeUpDocument } from "../labs/corpus.ts";
import { listen, madeUpPage } from "../labs/site.ts";
import { api } from "../src/api.ts";
import { untilSearchable } from "../src/waiting.ts";
import { audit, lose } from "./audit.ts";
import { FIRST_SECTIONS, orderFor, PATH, type Question, type Run, SECTION, urlOf } from "./ledger.ts";

const ORIGINS = 4;

const prepare: Load["prepare"] = async ({ call, token }) => {
  // The load before has left its pages, for its audit.
  const { items } = await call(api.listCrawls, { query: { limit: 1000 } });
  const last = items.find(({ urls }) => urls[0]?.includes(PATH));
  for (const origin of new Set(last?.urls.map((url) => new URL(url).origin)))
    await call(api.forget, { query: { origin } });

  const run: Run = { origins: [], mark: `zq${Date.now().toString(36)}x`, operatorToken: token };
  const { CASEBOOK_LISTEN_HOST: host, CASEBOOK_ADVERTISE_HOST: name = host } = readSettings(
    hostSettings,
    process.env,
  );
  while (run.origins.length < ORIGINS) {
    const port = await listen(
      (req, res) => {
        const page = req.url?.startsWith(PATH) ? Number(req.url.slice(PATH.length)) : Number.NaN;
        if (!Number.isSafeInteger(page)) return void res.writeHead(404).end();
        const section = Array.from({ length: SECTION }, (_, i) => urlOf(run, page - (page % SECTION) + i));
        const html = madeUpPage(page, section).replace(
          "<main>",
          `<main>${run.mark}${page} of ${run.mark}0all`,
        );
        res.writeHead(200, { "content-type": "text/html" }).end(html);
      },
      undefined,
      host,
    );
    run.origins.push(originOf(name, port, hostname()));
  }
  const body = orderFor(
    run,
    Array.from({ length: FIRST_SECTIONS }, (_, section) => section),
  );
  await untilSearchable(call, await call(api.startCrawl, { body }));

  const questions = Array.from({ length: FIRST_SECTIONS * SECTION }, (_, page): Question => {
    const words = madeUpDocument(page, 600).text.split(" ").slice(0, 2).join(" ");
    return { q: `"${run.mark}${page} of" ${words}`, url: urlOf(run, page) };
  });
  return { run: [run], questions };
};

export const load: Load = {
  script: new URL("search.k6.ts", import.meta.url),
  rate: 200,
  prepare,
  audit,
  lose,
};
