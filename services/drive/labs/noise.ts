// Made-up file content that is the same on every run.
import { createCipheriv, hash } from "node:crypto";

/** Bytes that neither repeat nor compress, as those of a photo or an archive do not. */
export const noise = (size: number, seed: number | string): Buffer =>
  createCipheriv("aes-256-ctr", hash("sha256", String(seed), "buffer"), Buffer.alloc(16)).update(
    Buffer.alloc(size),
  );

/** `added` in the place of `removed` bytes at `at`. */
export const spliced = (bytes: Buffer, at: number, removed: number, added: Buffer): Buffer =>
  Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]);
