// An iteration is one file's life: uploaded, edited, refused an edit that is stale, and downloaded whole and in part.
import { arrivals, judge, note, outcomeOf, prepared } from "@casebook/platform/k6";
import { randomBytes, sha256 } from "k6/crypto";
import execution from "k6/execution";
import http from "k6/http";
import type { Upload } from "../src/api.ts";
import type { Entry, Owner } from "./ledger.ts";

const MAX_BYTES = 400_000;

const owners = prepared<Owner>("owners");

export const options = arrivals({ live: 1 });

const below = (limit: number) => Math.floor(Math.random() * limit);

function inserted(content: ArrayBuffer): ArrayBuffer {
  const at = below(content.byteLength);
  const edited = new Uint8Array(content.byteLength + 100);
  edited.set(new Uint8Array(content, 0, at));
  edited.set(new Uint8Array(randomBytes(100)), at);
  edited.set(new Uint8Array(content, at), at + 100);
  return edited.buffer;
}

export function live(): void {
  const iteration = execution.scenario.iterationInTest;
  const { namespaceId = "", token } = owners[iteration % owners.length] ?? {};
  const path = `folder-${below(10)}/file-${iteration}`;
  const url = `${__ENV.GATEWAY}/api/drive/namespaces/${namespaceId}/content?path=${path}`;
  const headers = { authorization: `Bearer ${token}` };

  /** Returns the new version, if there is one. */
  function upload(content: ArrayBuffer, base: number, status: number): number | undefined {
    const response = http.put(`${url}&base=${base}`, content, { headers, timeout: "10s" });
    const answer: Upload | undefined =
      response.status === 201 ? JSON.parse(String(response.body)) : undefined;
    let end = 0;
    const blocks = answer?.blocks.map(({ size }) => {
      end += size;
      return { hash: sha256(content.slice(end - size, end), "hex"), size };
    });
    const { byteLength: size } = content;
    note({
      namespaceId,
      path,
      size,
      outcome: outcomeOf(response),
      version: answer?.version,
      blocks,
    } satisfies Entry);
    judge(response, response.status === status && (!answer || end === size));
    return answer?.version;
  }

  function download(version: number, expected: ArrayBuffer, range?: string): void {
    const response = http.get(`${url}&version=${version}`, {
      headers: range ? { ...headers, range } : headers,
      responseType: "binary",
      timeout: "10s",
    });
    const { status, body } = response;
    judge(response, status === (range ? 206 : 200) && sha256(body ?? "", "hex") === sha256(expected, "hex"));
  }

  const original = randomBytes(1000 + below(MAX_BYTES));
  const first = upload(original, 0, 201);
  if (!first) return;
  const edited = inserted(original);
  const second = upload(edited, first, 201);
  if (!second) return;
  upload(randomBytes(100), first, 409);
  download(second, edited);
  const from = below(original.byteLength - 500);
  download(first, original.slice(from, from + 500), `bytes=${from}-${from + 499}`);
}
