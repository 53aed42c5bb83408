// How much a large drive keeps and moves, and how much of it is bookkeeping.
import { ENTRY_BYTES } from "@casebook/chunking";
import { type Model, SECONDS_PER_DAY } from "@casebook/estimate";

export const estimate: Model = ({ assume, step }) => {
  const users = assume("users", "Users", 50e6);
  const daily = assume("daily", "Of whom active each day", 10e6);
  const quota = assume("quota", "Quota of each", 10e9, "bytes");
  const used = assume("used", "Share of it that is used", 0.2);
  const saves = assume("saves", "Files saved by each", 2, "a day");
  const file = assume("file", "Size of a file", 500e3, "bytes");
  const changed = assume("changed", "Share of a saved file that is in new blocks", 0.3);
  const block = assume("block", "Size of a block", 49_152, "bytes");
  const row = assume("row", "A block's row, with its indexes", 200, "bytes");
  const devices = assume("devices", "Devices of each", 2);
  const peak = assume("peak", "Peak over average", 2);

  step("Space promised", "users × quota", users * quota, "bytes");
  const stored = step("Space used", "promised × used", users * quota * used, "bytes");
  const blocks = step("Blocks", "used / block", stored / block);
  step("Metadata", "blocks × (row + 36)", blocks * (row + ENTRY_BYTES), "bytes");
  const commits = step("Commits", "daily × saves / 86,400", (daily * saves) / SECONDS_PER_DAY, "a second");
  step("Commits at peak", "commits × peak", commits * peak, "a second");
  step("Uploaded each second, in whole files", "commits × file", commits * file, "bytes");
  step("Uploaded each second, in blocks", "commits × file × changed", commits * file * changed, "bytes");
  const polls = step("Long polls open", "daily × devices", daily * devices);
  step("Polls that end with no news", "open / 25", polls / 25, "a second");
};
