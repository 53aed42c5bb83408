// A directory as the disk of a storage engine.
import fs from "node:fs";
import { open } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { promisify } from "node:util";
import type { Disk, File } from "@casebook/storage";

const fdatasync = promisify(fs.fdatasync);

async function syncDirectory(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}

function openFile(path: string): File {
  const fd = fs.openSync(path, fs.constants.O_RDWR | fs.constants.O_CREAT, 0o600);
  return {
    get size() {
      return fs.fstatSync(fd).size;
    },
    read: (into, length, position) => fs.readSync(fd, into, 0, length, position),
    write(bytes, position) {
      // A disk that fills up takes a part, and reports the error only on the next try.
      for (let done = 0; done < bytes.length; )
        done += fs.writeSync(fd, bytes, done, bytes.length - done, position + done);
    },
    sync: () => fdatasync(fd),
    close: () => fs.closeSync(fd),
  };
}

export async function openDirectory(path: string): Promise<Disk> {
  const firstMade = fs.mkdirSync(path, { recursive: true, mode: 0o700 });
  for (let made = path; firstMade && made.length >= firstMade.length; made = dirname(made))
    await syncDirectory(dirname(made));
  return {
    list: () => fs.readdirSync(path).filter((name) => !name.startsWith(".")),
    open: (name) => openFile(join(path, name)),
    rename: (from, to) => fs.renameSync(join(path, from), join(path, to)),
    remove: (name) => fs.rmSync(join(path, name)),
    sync: () => syncDirectory(path),
    pause: () => setImmediate(),
  };
}
