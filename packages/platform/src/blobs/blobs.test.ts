// The contract of a blob store, run against both adapters.
import { randomBytes, randomUUID } from "node:crypto";
import { readdir, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { until } from "../flow/index.ts";
import { Scratch, scratchDirectory } from "../servers/index.ts";
import { afterSuite, afterTest } from "../testing/index.ts";
import { Blobs, blobsAt, locationOf } from "./index.ts";

const s3 = await new Scratch(afterSuite(), { yes: Boolean(process.env.CI), progress: console.error }).server(
  "s3",
);
const roots = { directory: () => scratchDirectory(afterTest), s3: () => s3.url };
const open = (root) => Blobs.open(blobsAt(root, randomUUID(), "service"));

async function keysIn(blobs, folder) {
  const keys = [];
  for await (const { key } of blobs.list(folder)) keys.push(key);
  return keys.sort();
}

describe.each(Object.keys(roots))("%s", (kind) => {
  const store = () => open(roots[kind]());

  test("a blob comes back whole or by range, through any instance, until it is deleted", async () => {
    const blobs = await store();
    expect(await blobs.put("a/b", [Buffer.from("0123"), Buffer.from("456789")])).toBe(10);
    const other = await Blobs.open(blobs.location);
    expect(await text(await other.read("a/b"))).toBe("0123456789");
    expect(await text(await other.read("a/b", { start: 2, end: 4 }))).toBe("234");
    expect(await other.info("a/b")).toMatchObject({ key: "a/b", bytes: 10 });

    await other.delete("a/b");
    await other.delete("a/b");
    expect([await blobs.read("a/b"), await blobs.info("a/b")]).toEqual([undefined, undefined]);
  });

  test.each([10, 20e6])(
    "a write shows nothing until it ends, and one that fails after %i bytes leaves the old blob",
    async (bytes) => {
      const blobs = await store();
      await blobs.put("key", Buffer.from("old"));
      async function* failing() {
        yield Buffer.alloc(bytes);
        expect(await text(await blobs.read("key"))).toBe("old");
        throw new Error("The upload broke");
      }
      await expect(blobs.put("key", failing())).rejects.toThrow("The upload broke");
      expect([await text(await blobs.read("key")), await keysIn(blobs)]).toEqual(["old", ["key"]]);
    },
  );

  test("a writer may fill one buffer again for each part", async () => {
    const blobs = await store();
    const part = Buffer.alloc(2);
    function* parts() {
      for (const letter of "abc") yield part.fill(letter);
    }
    await blobs.put("key", parts());
    expect(await text(await blobs.read("key"))).toBe("aabbcc");
  });

  test("uncached blobs come back whole, however their parts fall and however many are written at once", async () => {
    const blobs = await store();
    const bytes = randomBytes(2e6);
    const cuts = [0, 5, 4096, 2 ** 19, 2 ** 19 + 1, 2 ** 20];
    const wholes = [...cuts, ...cuts].map(async (cut, i) => {
      await blobs.put(`key${i}`, [bytes.subarray(0, cut), bytes.subarray(cut)], { uncached: true });
      return bytes.equals(await buffer(await blobs.read(`key${i}`)));
    });
    expect(await Promise.all(wholes)).not.toContain(false);
  });

  test("a reader keeps the blob that it opened", async () => {
    const blobs = await store();
    await blobs.put("key", Buffer.from("old"));
    const reader = await blobs.read("key");
    await blobs.put("key", Buffer.from("new"));
    expect([await text(reader), await text(await blobs.read("key"))]).toEqual(["old", "new"]);
  });

  test("a list has every key under a folder, and a key may also be a folder", async () => {
    const blobs = await store();
    await Promise.all(["a", "a/b", "a/b/c", "ab/c"].map((key) => blobs.put(key, Buffer.alloc(0))));
    expect([await keysIn(blobs, "a"), await keysIn(blobs, "none")]).toEqual([["a/b", "a/b/c"], []]);
  });

  test.each(["", "../a", "a/../b", "/a", "a//b", "a/", ".drafts/a", "A", "a@"])(
    "%j is no key",
    async (key) => {
      const blobs = await store();
      await expect(blobs.put(key, Buffer.from("x"))).rejects.toThrow("is not a blob key");
    },
  );

  test("a range is cut short at the blob's end", async () => {
    const blobs = await store();
    await blobs.put("short", Buffer.from("0123"));
    await blobs.put("empty", []);
    const read = async (key, start) => text(await blobs.read(key, { start, end: 9 }));
    expect([await read("short", 2), await read("short", 4), await read("empty", 0)]).toEqual(["23", "", ""]);
  });

  test("a large blob comes back as it went in", async () => {
    const blobs = await store();
    const whole = new Uint8Array(randomBytes(20e6));
    expect(await blobs.put("large", [whole.subarray(0, 100), whole.subarray(100)])).toBe(20e6);
    expect((await buffer(await blobs.read("large"))).equals(whole)).toBe(true);
    const across = await buffer(await blobs.read("large", { start: 8e6, end: 9e6 - 1 }));
    expect(across.equals(whole.subarray(8e6, 9e6))).toBe(true);
  });
});

test("a directory keeps no draft of a failed write, and opening clears those of crashes but not one in use", async () => {
  const blobs = await open(scratchDirectory(afterTest));
  const drafts = join(blobs.location, ".drafts");
  await expect(blobs.put("key", [Buffer.from("half"), null])).rejects.toThrow();
  for (const name of ["abandoned", "busy"]) await writeFile(join(drafts, name), "");
  await utimes(join(drafts, "abandoned"), 0, 0);
  await Blobs.open(blobs.location);
  expect(await readdir(drafts)).toEqual(["busy"]);
});

test("a bucket's list goes on past the thousand of one page", async () => {
  const blobs = await open(s3.url);
  const keys = Array.from({ length: 1020 }, (_, i) => `many/${i % 3}/${i}`);
  for (let from = 0; from < keys.length; from += 20)
    await Promise.all(keys.slice(from, from + 20).map((key) => blobs.put(key, [])));
  expect(await keysIn(blobs, "many")).toEqual(keys.sort());
});

test("a wrong key or bucket is an error, and not a missing blob", async () => {
  for (const [change, name] of [
    [{ password: "wrong" }, "SignatureDoesNotMatch"],
    [{ hostname: "other" }, "NoSuchBucket"],
  ]) {
    const blobs = await open(Object.assign(new URL(s3.url), change).href);
    await expect(blobs.read("key")).rejects.toMatchObject({ name });
  }
});

test("through kill -9 of the S3 server a blob is unavailable, never missing", async () => {
  const blobs = await open(s3.url);
  await blobs.put("key", Buffer.from("kept"));
  process.kill(s3.child.pid, "SIGKILL");
  const failures = new Set();
  const read = async () => text(await blobs.read("key"));
  expect(await until("the restart", () => read().catch((error) => void failures.add(error.status)))).toBe(
    "kept",
  );
  expect(failures).toEqual(new Set([503]));
});

test("half of a bucket's settings is an error, and a secret may hold any character", () => {
  const server = { S3_BUCKET: "files", S3_ENDPOINT: "https://s3.example.com" };
  expect(() => locationOf({ S3_ENDPOINT: server.S3_ENDPOINT })).toThrow("S3_BUCKET must be too");
  expect(() => locationOf(server)).toThrow("must both be set");
  const location = locationOf({ ...server, S3_ACCESS_KEY_ID: "id", S3_SECRET_ACCESS_KEY: "a/b+c@%" });
  expect(decodeURIComponent(new URL(blobsAt(location, "casebook", "drive")).password)).toBe("a/b+c@%");
});
