// A block as it rests: compressed if that helps, then encrypted with AES-256-GCM under its namespace's key.
// The record is a random nonce, the ciphertext and the tag. It was compressed if it opens to less than its size.
import { createCipheriv, createDecipheriv, type KeyObject, randomBytes } from "node:crypto";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import type { Block } from "@casebook/chunking";
import { type Filled, sha256 } from "./content.ts";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** Brotli at its quickest packs text about as well as gzip -1, in less than half the time. */
const QUICKLY = { [constants.BROTLI_PARAM_QUALITY]: 0 };
const WORTH_COMPRESSING = 128;
const SAMPLE = 1024;

const seen = new Uint8Array(256);

/** Photos, video and archives use nearly all 256 values in a sample. Trying them would cost as much as encrypting. */
function looksRandom(bytes: Uint8Array): boolean {
  seen.fill(0);
  const stride = Math.max(1, Math.floor(bytes.length / SAMPLE));
  let values = 0;
  for (let at = 0; at < bytes.length && at < SAMPLE * stride; at += stride) {
    const value = bytes[at] ?? 0;
    values += 1 - (seen[value] ?? 0);
    seen[value] = 1;
  }
  return values > 242;
}

/** One call for many nonces is much quicker than one for each. */
let nonces = Buffer.alloc(0);

function newNonce(): Buffer {
  if (nonces.length === 0) nonces = randomBytes(256 * NONCE_BYTES);
  const nonce = nonces.subarray(0, NONCE_BYTES);
  nonces = nonces.subarray(NONCE_BYTES);
  return nonce;
}

/** The record, in parts. */
export function seal(key: KeyObject, bytes: Uint8Array): Buffer[] {
  const isWorthTrying = bytes.length >= WORTH_COMPRESSING && !looksRandom(bytes);
  const packed = isWorthTrying
    ? brotliCompressSync(bytes, { params: QUICKLY, chunkSize: bytes.length })
    : bytes;
  const nonce = newNonce();
  const cipher = createCipheriv(CIPHER, key, nonce);
  const ciphertext = cipher.update(packed.length < bytes.length ? packed : bytes);
  cipher.final();
  return [nonce, ciphertext, cipher.getAuthTag()];
}

/** Undefined unless the record opens to exactly this block. */
export function unseal(key: KeyObject, record: Buffer, { hash, size }: Block): Filled | undefined {
  try {
    const decipher = createDecipheriv(CIPHER, key, record.subarray(0, NONCE_BYTES));
    const packed = decipher.update(record.subarray(NONCE_BYTES, -TAG_BYTES));
    decipher.setAuthTag(record.subarray(-TAG_BYTES)).final();
    const bytes =
      packed.length < size
        ? brotliDecompressSync(packed, { maxOutputLength: size, chunkSize: size + 1 })
        : packed;
    return sha256(bytes) === hash ? { hash, size, bytes } : undefined;
  } catch {
    return undefined;
  }
}
