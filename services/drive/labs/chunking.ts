// What a small edit costs to send. Fixed blocks do as well as any until bytes move: after an insert, every later
// block is new. Blocks that are cut by content move with the bytes.
import { json } from "node:stream/consumers";
import { atLeast, atMost, type Experiment, type Metrics } from "@casebook/platform/lab";
import { api, type Chunking } from "../src/api.ts";
import { noise, spliced } from "./noise.ts";
import { labDrive, PATH } from "./rig.ts";

const BLOCK_BYTES = 48 * 1024;

const EDITS: Record<string, (file: Buffer) => Buffer> = {
  "append KB": (file) => spliced(file, file.length, 0, noise(100, "append")),
  "overwrite KB": (file) => spliced(file, file.length >> 1, 100, noise(100, "overwrite")),
  "insert KB": (file) => spliced(file, file.length >> 2, 0, noise(100, "insert")),
};

export const chunking: Experiment = async (setup) => {
  const megabytes = setup.quick ? 4 : 64;
  const original = noise(megabytes * 1e6, 1);
  const { newFile } = await labDrive(setup);

  async function edit(file: {
    save(content: Buffer): Promise<number>;
    check(content: Buffer): Promise<void>;
  }) {
    const metrics: Metrics = {};
    let content = original;
    await file.save(content);
    for (const [name, change] of Object.entries(EDITS)) {
      content = change(content);
      metrics[name] = (await file.save(content)) / 1000;
    }
    await file.check(content);
    return metrics;
  }

  const inBlocks = (method: Chunking["method"]) => async () =>
    edit(await newFile({ method, blockBytes: BLOCK_BYTES }));

  async function whole() {
    const { id, remote, check } = await newFile();
    const moved = () => remote.traffic.sent + remote.traffic.received;
    let base = 0;
    async function save(bytes: Buffer) {
      const before = moved();
      const answer = await remote.exchange(
        api.upload,
        { params: { id }, query: { path: PATH, base }, bytes },
        json,
      );
      base = api.upload.response.parse(answer).version;
      return moved() - before;
    }
    return edit({ save, check });
  }

  return {
    method: `100 bytes are appended to a random file of ${megabytes} MB, overwritten at its middle, and inserted a quarter of the way in. Blocks are 48 KiB, or that on average. Bytes are counted at the client's sockets, both ways, with HTTP and all metadata.`,
    arms: { "whole file": whole, "fixed size": inBlocks("fixed"), "content-defined": inBlocks("content") },
    claims: (median) => [
      atMost(
        "count",
        "Share of the whole file's bytes for an overwrite in fixed blocks",
        median("fixed size", "overwrite KB") / median("whole file", "overwrite KB"),
        0.05,
      ),
      atLeast(
        "count",
        "The same share for an insert",
        median("fixed size", "insert KB") / median("whole file", "insert KB"),
        0.7,
      ),
      atMost(
        "count",
        "The most KB for any edit, cut by content",
        Math.max(...Object.keys(EDITS).map((name) => median("content-defined", name))),
        200,
      ),
    ],
  };
};
