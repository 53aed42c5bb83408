// Blobs in an S3 bucket. Nothing outside this adapter knows the AWS library. Only "no such key" means that a blob
// is missing: a caller may take that for a loss, so every other failure is an error.
import { Readable } from "node:stream";
import {
  CreateBucketCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  HeadObjectCommand,
  paginateListObjectsV2,
  S3Client,
  S3ServiceException,
} from "@aws-sdk/client-s3";
import { Upload } from "@aws-sdk/lib-storage";
import { unavailable } from "../api/index.ts";
import { type BlobInfo, type Content, KEY, type Range, type Store, SUFFIX } from "./store.ts";

/** An upload holds a few parts in memory, and S3 allows it 10,000: 80 GB. */
const PART_BYTES = 8 * 2 ** 20;
const PARTS_AT_ONCE = 2;

// The library is pinned to a version that runs on Node 20, and would warn in every process that later ones do not.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

const statusOf = (error: unknown) =>
  error instanceof S3ServiceException ? error.$metadata.httpStatusCode : undefined;

/** A refusal, such as of a wrong key, stays as it is, and so is logged. */
function fail(error: unknown): never {
  const status = statusOf(error) ?? 500;
  throw status < 500 && status !== 429 ? error : unavailable("The blob store cannot be reached.", error);
}

export class Bucket implements Store {
  readonly #client: S3Client;
  readonly #bucket: string;
  readonly #prefix: string;

  constructor(location: string) {
    const { username, password, hostname, pathname, searchParams } = new URL(location);
    const endpoint = searchParams.get("endpoint") ?? undefined;
    const keys = { accessKeyId: decodeURIComponent(username), secretAccessKey: decodeURIComponent(password) };
    this.#bucket = hostname;
    this.#prefix = pathname.length > 1 ? `${pathname.slice(1)}/` : "";
    this.#client = new S3Client({
      region: searchParams.get("region") ?? undefined,
      endpoint,
      forcePathStyle: endpoint !== undefined,
      credentials: username || endpoint ? keys : undefined,
      defaultsMode: "standard",
      maxAttempts: 2,
      requestHandler: { connectionTimeout: 2000, socketTimeout: 5000 },
      // Not every S3 server knows the newer checksums. A request's signature already covers its body.
      requestChecksumCalculation: "WHEN_REQUIRED",
      responseChecksumValidation: "WHEN_REQUIRED",
    });
  }

  /** Makes the bucket, unless it is there. */
  async create(): Promise<void> {
    await this.#client
      .send(new CreateBucketCommand({ Bucket: this.#bucket }))
      .catch((error) => statusOf(error) === 409 || fail(error));
  }

  async put(key: string, content: Content): Promise<number> {
    let bytes = 0;
    // The upload reads ahead, and the writer may fill its buffer again.
    async function* copies() {
      for await (const part of content) {
        bytes += part.length;
        yield Buffer.from(part);
      }
    }
    const body = Readable.from(copies());
    const params = { ...this.#object(key), Body: body };
    await new Upload({ client: this.#client, params, partSize: PART_BYTES, queueSize: PARTS_AT_ONCE })
      .done()
      .catch((error) => (error === body.errored ? Promise.reject(error) : fail(error)))
      .finally(() => body.destroy());
    return bytes;
  }

  async read(key: string, { start, end }: Range): Promise<Readable | undefined> {
    const range = start === undefined && end === undefined ? undefined : `bytes=${start ?? 0}-${end ?? ""}`;
    try {
      const { Body } = await this.#client.send(new GetObjectCommand({ ...this.#object(key), Range: range }));
      if (Body instanceof Readable) return Body;
      throw new Error("The answer has no body");
    } catch (error) {
      if (statusOf(error) === 416) return Readable.from([]); // The range starts past the end.
      return error instanceof Error && error.name === "NoSuchKey" ? undefined : fail(error);
    }
  }

  info(key: string): Promise<BlobInfo | undefined> {
    return this.#client.send(new HeadObjectCommand(this.#object(key))).then(
      ({ ContentLength: bytes = 0, LastModified: modifiedAt = new Date() }) => ({ key, bytes, modifiedAt }),
      (error) => (statusOf(error) === 404 ? undefined : fail(error)),
    );
  }

  async *list(prefix: string): AsyncIterable<BlobInfo> {
    const query = { Bucket: this.#bucket, Prefix: this.#prefix + prefix };
    try {
      for await (const { Contents = [] } of paginateListObjectsV2({ client: this.#client }, query)) {
        for (const { Key: name = "", Size: bytes = 0, LastModified: modifiedAt = new Date() } of Contents) {
          const key = name.slice(this.#prefix.length, -SUFFIX.length);
          if (name.endsWith(SUFFIX) && KEY.test(key)) yield { key, bytes, modifiedAt };
        }
      }
    } catch (error) {
      fail(error);
    }
  }

  async delete(key: string): Promise<void> {
    await this.#client.send(new DeleteObjectCommand(this.#object(key))).catch(fail);
  }

  #object(key: string) {
    return { Bucket: this.#bucket, Key: this.#prefix + key + SUFFIX };
  }
}
