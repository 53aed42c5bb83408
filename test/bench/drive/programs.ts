// The peers, which are found or installed as the stack's own programs are.
import type { Scratch } from "@casebook/platform/servers";

type Program = Parameters<Scratch["find"]>[0];

export const RSYNC: Program = {
  title: "rsync 3+",
  binary: "rsync",
  version: ["--version", /^rsync +version v?(\d+)/],
  minMajor: 3,
  conda: "rsync=3",
  brew: "rsync",
  site: "https://rsync.samba.org",
  apt: "rsync",
};

export const RESTIC: Program = {
  title: "restic 0.14+",
  binary: "restic",
  // Its releases are 0.x, and it has compressed since 0.14.
  version: ["version", /restic 0\.(\d+)/],
  minMajor: 14,
  conda: "restic=0.18",
  brew: "restic",
  site: "https://restic.net",
  apt: "restic",
};
