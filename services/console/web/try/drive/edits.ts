// A file to experiment on, and three ways to change one.

/** 100 bytes that are new each time. */
const line = () => `${`Changed in the console ${Math.random()}`.padEnd(99, ".")}\n`;

export function sampleFile(bytes: number): File {
  const lines = Array.from(
    { length: bytes / 100 },
    (_, i) => `${`Line ${i + 1}: ${Math.random()} `.padEnd(99, "-")}\n`,
  );
  return new File(lines, "sample.txt");
}

export const EDITS: Record<string, (content: Blob) => BlobPart[]> = {
  "Insert 100 bytes at the start": (content) => [line(), content],
  "Overwrite 100 in the middle"(content) {
    const middle = Math.floor(content.size / 2);
    return [content.slice(0, middle), line(), content.slice(middle + 100)];
  },
  "Append 100": (content) => [content, line()],
};
