// A private S3: SeaweedFS's master, volume server, filer and gateway in one process, with one bucket.
import { randomBytes } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { locationOf } from "../blobs/index.ts";
import { Child, type Place, type Server } from "./child.ts";
import { findProgram, PROGRAMS } from "./programs.ts";

const NAME = "casebook";
/** Its parts reach each other on these. */
const INNER_PORTS = [
  "master.port",
  "master.port.grpc",
  "volume.port",
  "volume.port.grpc",
  "filer.port",
  "filer.port.grpc",
  "s3.port.grpc",
];
const FLAGS = [
  "-ip=127.0.0.1",
  "-ip.bind=127.0.0.1",
  "-master.telemetry=false",
  "-disableHttp", // That of the master and the filer, which would ask no one for a key.
  "-s3",
  "-s3.iam=false",
  "-s3.port.iceberg=0",
  "-s3.config=identities.json",
  "-s3.localSocket=s3.sock",
  "-filer.localSocket=filer.sock",
  // As many volumes of 1 GB as the disk has room for.
  "-master.volumeSizeLimitMB=1000",
  "-volume.max=0",
  "-volume.preStopSeconds=0",
];

interface Options extends Place {
  password: string;
  portFor(name: string): Promise<number>;
}

/** Its `url` is the location of its bucket. */
export async function s3Server({
  directory,
  logFile,
  port,
  password,
  portFor,
  ...options
}: Options): Promise<Server> {
  const weed = await findProgram(PROGRAMS.seaweedfs, options);
  await mkdir(join(directory, "data"), { recursive: true, mode: 0o700 });
  const credentials = [{ accessKey: NAME, secretKey: password }];
  const identities = [{ name: NAME, credentials, actions: ["Admin", "Read", "Write", "List"] }];
  await writeFile(join(directory, "identities.json"), JSON.stringify({ identities }), { mode: 0o600 });
  const ports = [`-s3.port=${port}`];
  for (const name of INNER_PORTS) ports.push(`-${name}=${await portFor(name)}`);

  const endpoint = { S3_BUCKET: NAME, S3_ENDPOINT: `http://127.0.0.1:${port}` };
  const url = locationOf({ ...endpoint, S3_ACCESS_KEY_ID: NAME, S3_SECRET_ACCESS_KEY: password }) ?? "";
  const bucket = new (await import("../blobs/s3.ts")).Bucket(url);
  const key = () => randomBytes(32).toString("hex");
  let proven: number | undefined;
  let proving: Promise<void> | undefined;
  /** Once it has a volume, a new process takes no write for 15 s. The first write of all makes that volume. */
  async function prove(pid: number | undefined) {
    await bucket.create();
    for (let i = 0; i < 2; i++) await bucket.put("ready", [Buffer.from("yes")]);
    proven = pid;
  }
  const child: Child = new Child({
    name: "s3",
    command: [weed, "-logtostderr", "server", `-dir=${join(directory, "data")}`, ...FLAGS, ...ports],
    cwd: directory,
    logFile,
    env: {
      HOME: directory, // It looks for further settings there.
      // The volume server then serves only what the gateway has signed.
      WEED_JWT_SIGNING_KEY: key(),
      WEED_JWT_SIGNING_READ_KEY: key(),
      WEED_MASTER_VOLUME_GROWTH_COPY_1: "1",
    },
    async isReady() {
      if (child.pid && proven === child.pid) return (await bucket.info("ready")) !== undefined;
      proving ??= prove(child.pid)
        .catch(() => {})
        .finally(() => (proving = undefined));
      return false;
    },
  });
  return { url, child };
}
