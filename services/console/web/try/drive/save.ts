/** Saves a download as plain bytes, whatever they are, so that the browser never shows someone's HTML on this origin. */
export async function save(response: Response, path: string): Promise<void> {
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: path.split("/").at(-1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
