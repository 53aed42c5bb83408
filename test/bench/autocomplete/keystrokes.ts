// Suggestions a second over HTTP, from the service as `npm start` runs it. Each round gets a new trace, which the
// arms share.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { autocomplete } from "@casebook/autocomplete";
import { api } from "@casebook/autocomplete/api";
import { importDirectly, keystrokesOf, madeUp, madeUpPhrases } from "@casebook/autocomplete/labs";
import { SERVE_ENV } from "@casebook/infra/bundle";
import { connect } from "@casebook/platform/api";
import { createLog, every, until } from "@casebook/platform/flow";
import { operatorToken, signToken } from "@casebook/platform/identity";
import { atLeast, type Experiment, type Metrics, scratchDatabase } from "@casebook/platform/lab";
import { catchUpRoute } from "@casebook/platform/service";
import { PhraseList, Trie } from "@casebook/trie";
import { Redis } from "ioredis";
import { bundled, compiled, startProcess, watchMemory } from "../processes.ts";
import { CONNECTIONS, findWrk } from "../wrk.ts";

const SCRIPT = new URL("keystrokes.lua", import.meta.url);
const PEERS = new URL("peers.ts", import.meta.url);
/** More requests a second than any arm but the bare one serves, so that no full trace wraps round. */
const TRACE_PER_SECOND = 60_000;
const SEARCH_EVERY_MS = 100;

export const keystrokes: Experiment = async (setup) => {
  const [size, seconds, checked] = setup.quick ? [5000, 1, 50] : [1_000_000, 6, 300];
  const traceLength = setup.quick ? 2000 : seconds * TRACE_PER_SECOND;
  const { scratch } = setup;
  const wrk = await findWrk(setup);
  const phrases = madeUpPhrases(size);
  await importDirectly((await scratchDatabase(setup, autocomplete)).db, madeUp(size));

  const secret = randomBytes(32).toString("hex");
  const env = {
    ...SERVE_ENV,
    DATABASE_URL: await scratch.url("postgres"),
    KAFKA_BROKERS: await scratch.url("kafka"),
    CASEBOOK_BLOBS: join(scratch.directory, "blobs"),
    CASEBOOK_SECRET: secret,
  };
  const casebook = await startProcess(setup, await bundled(setup), ["autocomplete"], env);
  const peakMb = watchMemory(setup, casebook.child);
  const operate = connect(casebook.url, await operatorToken(secret));
  const { version } = await operate(api.rebuild);
  await until("the snapshot", async () => (await operate(api.status)).served >= version, 120_000);

  // Redis holds only the prefixes that will be asked for, which can only help it.
  const trie = new Trie(PhraseList.of(phrases));
  const answerTo = (prefix: string) =>
    JSON.stringify({ items: trie.top(prefix).map(({ text, score }) => ({ text, score })), next: null });
  const REDIS_URL = await scratch.url("redis");
  const redis = new Redis(REDIS_URL);
  setup.defer(() => redis.disconnect());
  await redis.config("SET", "maxmemory", "0");
  const traces: string[] = [];
  for (let round = 0; round <= 3; round++) {
    const prefixes = keystrokesOf(phrases, traceLength, round);
    for (const distinct = [...new Set(prefixes)]; distinct.length > 0; )
      await redis.mset(distinct.splice(-5000).flatMap((prefix) => [prefix, answerTo(prefix)]));
    const file = join(scratch.directory, `trace-${round}`);
    await writeFile(file, prefixes.map(encodeURIComponent).join("\n"));
    traces.push(file);
  }
  const sample = keystrokesOf(phrases, checked, 0);
  const ANSWER = " ".repeat(sample.map(answerTo).join("").length / sample.length);

  /** Checks a sample of answers and warms the server up. */
  async function arm(url: string, expected = answerTo) {
    for (const prefix of sample) {
      const response = await fetch(`${url}${api.suggest.path}?q=${encodeURIComponent(prefix)}`);
      assert.equal(await response.text(), expected(prefix));
    }
    if (!setup.quick) await wrk(url, SCRIPT, [traces[0] ?? ""], seconds);
    let round = 0;
    return async (): Promise<Metrics> => {
      const { perSecond, p99Ms } = await wrk(url, SCRIPT, [traces[++round] ?? ""], seconds);
      return { "lookups/s": perSecond, "p99 ms": p99Ms };
    };
  }

  /** New users keep searching meanwhile, so that what is trending is never the same for two seconds. */
  let searches = 0;
  const amidSearches = (run: () => Promise<Metrics>) => async () => {
    const searchers = every(SEARCH_EVERY_MS, "Searching", createLog("bench"), async () => {
      const userId = String(++searches);
      const token = await signToken(secret, {
        userId,
        deviceId: userId,
        operator: false,
        expiresAtMs: Date.now() + 60_000,
      });
      await connect(casebook.url, token)(api.recordQuery, {
        body: { text: phrases[searches % 5]?.text ?? "" },
      });
    });
    const metrics = await run().finally(searchers.stop);
    await operate(catchUpRoute);
    return { ...metrics, "peak MB": peakMb() };
  };

  const peer = async (name: string) =>
    (await startProcess(setup, await compiled(PEERS), [name], { REDIS_URL, ANSWER })).url;
  return {
    method: `${size.toLocaleString("en-US")} made-up phrases, typed letter by letter, Zipf 0.9. wrk with ${CONNECTIONS} connections for ${seconds} s a round, on the same cores as every server. Casebook also takes up to ten searches a second, which keep changing what is trending. A sample of each arm's answers is checked.`,
    arms: {
      Casebook: amidSearches(await arm(casebook.url)),
      "bare node:http": await arm(await peer("bare"), () => ANSWER),
      "Fastify, Redis": await arm(await peer("fastify")),
    },
    claims(median) {
      const over = (arm: string) => median("Casebook", "lookups/s") / median(arm, "lookups/s");
      return [
        atLeast("timing", "Times Fastify", over("Fastify, Redis"), 1.5),
        atLeast("timing", "Share of a bare server", over("bare node:http"), 0.7),
      ];
    },
  };
};
