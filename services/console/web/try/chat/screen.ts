// What one device knows of one conversation. History and live entries may overlap and come in either order.
import type { Entry, Message } from "@casebook/chat/api";

export interface Line extends Pick<Message, "seq" | "userId" | "text" | "edited"> {
  /** It came while the device was catching up. */
  late?: boolean;
}

export interface Screen {
  lines: Line[];
  /** How far each member has received and read. */
  marks: Record<string, { delivered: number; read: number }>;
}

export function withLines(screen: Screen, added: Line[]): Screen {
  const bySeq = new Map([...added, ...screen.lines].map((line) => [line.seq, line]));
  return { ...screen, lines: [...bySeq.values()].sort((a, b) => a.seq - b.seq) };
}

export function withEntry(screen: Screen, entry: Entry, late: boolean): Screen {
  const change = (seq: number, changes: Partial<Line>) => ({
    ...screen,
    lines: screen.lines.map((line) => (line.seq === seq ? { ...line, ...changes } : line)),
  });
  switch (entry.type) {
    case "message":
      return withLines(screen, [
        { seq: entry.seq, userId: entry.userId, text: entry.text ?? null, edited: false, late },
      ]);
    case "edit":
      return change(entry.seq, { text: entry.text ?? null, edited: true });
    case "delete":
      return change(entry.seq, { text: null });
    case "receipt":
      return { ...screen, marks: { ...screen.marks, [entry.userId]: entry } };
    default:
      return screen;
  }
}
