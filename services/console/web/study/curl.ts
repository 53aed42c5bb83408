// A request as a curl command. Whatever a user typed is inside single quotes, where a shell does nothing with it.
import { OPERATOR_HANDLE } from "@casebook/accounts/api";

export interface Sent {
  url: URL;
  method?: string;
  headers?: RequestInit["headers"];
  body?: unknown;
}

const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

/** The token is not copied: the command asks for a new one of the same user. */
export function curlOf({ url, method = "GET", headers, body }: Sent, handle?: string): string {
  const parts = [`curl -i${method === "GET" ? "" : ` -X ${method}`} ${quoted(url.href)}`];
  if (handle) parts.push('-H "Authorization: Bearer $TOKEN"');
  const key = new Headers(headers).get("idempotency-key");
  if (key) parts.push(`-H ${quoted(`Idempotency-Key: ${key}`)}`);
  if (typeof body === "string") parts.push(`--json ${quoted(body)}`);
  if (body instanceof File) parts.push(`--data-binary ${quoted(`@./${body.name}`)}`);
  const flag = handle === OPERATOR_HANDLE ? " --operator" : "";
  return `${handle ? `TOKEN=$(npm run -s casebook -- token ${handle}${flag})\n` : ""}${parts.join(" \\\n  ")}`;
}
