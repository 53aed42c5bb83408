// Made-up files, the same on every run.
import { createCipheriv, hash } from "node:crypto";
import { createWriteStream, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { seededRandom, zipf } from "@casebook/platform/lab";

const WORDS = 5000;

/** Bytes that neither repeat nor compress, as those of a video or an archive do not. */
export async function writeRandom(file: string, megabytes: number): Promise<void> {
  const cipher = createCipheriv("aes-256-ctr", hash("sha256", "drive", "buffer"), Buffer.alloc(16));
  mkdirSync(dirname(file), { recursive: true });
  await pipeline(Array(megabytes).fill(Buffer.alloc(1e6)), cipher, createWriteStream(file, { flush: true }));
}

/** Text of 0.5 to 7.5 KB a file, a hundred files to a folder, which compresses about as prose does. */
export function writeSmall(directory: string, count: number): void {
  const random = seededRandom(1);
  const words = Array.from({ length: WORDS }, () =>
    random()
      .toString(36)
      .slice(2, 4 + 6 * random()),
  );
  const rank = zipf(WORDS, 1, random);
  for (let i = 0; i < count; i++) {
    const size = 500 + 7000 * random();
    let text = "";
    while (text.length < size) text += `${words[rank()]} `;
    const folder = join(directory, `folder-${Math.floor(i / 100)}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file-${i}.txt`), text);
  }
}
