// Where a store is, as one string: a directory, or `s3://key:secret@bucket/prefix?region=…&endpoint=…`.
import { join } from "node:path";
import { z } from "zod";
import { Fixable } from "../flow/index.ts";

export const bucketSettings = z.object({
  S3_BUCKET: z
    .string()
    .regex(/^[a-z\d][a-z\d.-]{1,61}[a-z\d]$/, "must be the name of a bucket, such as my-casebook")
    .optional(),
  S3_ENDPOINT: z
    .url({ protocol: /^https?$/, error: "must be a URL such as https://s3.example.com" })
    .optional(),
  S3_REGION: z.string().optional(),
  S3_ACCESS_KEY_ID: z.string().optional(),
  S3_SECRET_ACCESS_KEY: z.string().optional(),
});

export const isBucket = (location: string) => location.startsWith("s3://");

/** The bucket that the settings name, if any. */
export function locationOf(settings: z.infer<typeof bucketSettings>): string | undefined {
  const { S3_BUCKET: bucket, S3_ENDPOINT: endpoint, S3_REGION: region = "us-east-1" } = settings;
  const { S3_ACCESS_KEY_ID: id = "", S3_SECRET_ACCESS_KEY: secret = "" } = settings;
  if (!bucket && endpoint) throw new Fixable("S3_ENDPOINT is set, so S3_BUCKET must be too.");
  if (!bucket) return undefined;
  // Without keys the library asks the machine for its AWS role, which means nothing to any other server.
  if ((endpoint || id || secret) && !(id && secret))
    throw new Fixable("S3_ACCESS_KEY_ID and S3_SECRET_ACCESS_KEY must both be set.");
  const keys = id && `${encodeURIComponent(id)}:${encodeURIComponent(secret)}@`;
  return `s3://${keys}${bucket}?${new URLSearchParams({ region, ...(endpoint && { endpoint }) })}`;
}

/** One service's part of the store at `root`. */
export function blobsAt(root: string, namespace: string, service: string): string {
  if (!isBucket(root)) return join(root, namespace, service);
  const url = new URL(root);
  url.pathname = join(url.pathname, namespace, service);
  return url.href;
}
