// The two calls whose bodies are not JSON, for a browser or for Node. The others go through `connect`.
import { type Input, problemOf, urlOf } from "@casebook/platform/api";
import { api, type Upload } from "./api.ts";

type Content = NonNullable<RequestInit["body"]>;

export function connectFiles(
  origin: string,
  token: string,
  send: (url: URL, init: RequestInit) => Promise<Response> = (url, init) => fetch(url, init),
) {
  async function ask(url: URL, init: RequestInit): Promise<Response> {
    const response = await send(url, { ...init, headers: { authorization: `Bearer ${token}` } });
    if (!response.ok) throw await problemOf(response);
    return response;
  }
  return {
    async upload(id: string, query: Input<typeof api.upload>["query"], body: Content): Promise<Upload> {
      const response = await ask(urlOf(origin, api.upload, { params: { id }, query }), {
        method: "PUT",
        body,
      });
      return api.upload.response.parse(await response.json());
    },
    download: (id: string, query: Input<typeof api.download>["query"]): Promise<Response> =>
      ask(urlOf(origin, api.download, { params: { id }, query }), { method: "GET" }),
  };
}
