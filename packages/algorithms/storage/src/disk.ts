// All that an engine knows of the world. Reads and writes go to the page cache and block for microseconds. Only a
// sync waits for the device, and nothing survives a power cut until a sync that began after it has ended.

export interface File {
  readonly size: number;
  /** Returns how many bytes it read, which is fewer than `length` only at the end. */
  read(into: Buffer, length: number, position: number): number;
  write(bytes: Buffer, position: number): void;
  sync(): Promise<void>;
  close(): void;
}

/** One directory. */
export interface Disk {
  list(): string[];
  /** Makes the file if there is none. */
  open(name: string): File;
  rename(from: string, to: string): void;
  remove(name: string): void;
  /** Which files exist, and under which names, must be synced too. */
  sync(): Promise<void>;
  /** Lets other work run. */
  pause(): Promise<void>;
}

/** What is on the disk is not what was written. */
export class Corruption extends Error {}

/** Makes a file that a crash leaves whole or absent. */
export async function writeWhole(disk: Disk, name: string, fill: (file: File) => unknown): Promise<void> {
  const draft = name + DRAFT;
  const file = disk.open(draft);
  try {
    await fill(file);
    await file.sync();
  } finally {
    file.close();
  }
  disk.rename(draft, name);
  await disk.sync();
}

const DRAFT = ".draft";

/** The files that are whole. The drafts that a crash left are removed. */
export function wholeFiles(disk: Disk): string[] {
  for (const name of disk.list()) if (name.endsWith(DRAFT)) disk.remove(name);
  return disk.list();
}
