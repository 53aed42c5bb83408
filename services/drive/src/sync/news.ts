// Reads the server's journal into the state. If the server does not know the cursor, it was restored or the folder
// was long away, and version numbers mean nothing. Absence from its list is then no deletion: only content counts.
import { api } from "../api.ts";
import { faultOfPath } from "../path-rules.ts";
import { quoted } from "../paths.ts";
import { isSame } from "./merge.ts";
import { isRefusal } from "./remote.ts";
import type { Round } from "./round.ts";
import type { Entry, State } from "./state.ts";

async function readFrom({ remote, namespace, report }: Round, start: string | undefined) {
  const entries = new Map<string, Entry>();
  for (let cursor = start; ; ) {
    const page = await remote.call(api.changes, { params: namespace, query: { cursor, limit: 1000 } });
    for (const { userId, deviceId, ...entry } of page.items) {
      // The server refuses such paths too, but the folder's safety must not rest on that.
      const fault = faultOfPath(entry.path);
      if (fault) report.say(`Refused ${quoted(entry.path)} from the server: a path ${fault}.`);
      else entries.set(entry.path, entry);
    }
    cursor = page.cursor;
    if (!page.next) return { entries, cursor };
  }
}

export async function fetchNews(round: Round): Promise<void> {
  const { state } = round;
  const { entries, cursor } = await readFrom(round, state.cursor).catch(async (error) => {
    if (!isRefusal(error, 410)) throw error;
    round.report.say("The server's history is not the one that this folder knew: comparing every file.");
    const all = await readFrom(round, undefined);
    rebase(state, all.entries);
    return all;
  });
  for (const entry of entries.values()) {
    const agreed = state.base.get(entry.path);
    if (agreed ? agreed.version !== entry.version : entry.kind !== "deleted")
      state.news.set(entry.path, entry);
    else state.news.delete(entry.path);
  }
  state.cursor = cursor;
}

function rebase(state: State, all: Map<string, Entry>): void {
  state.news.clear();
  for (const agreed of [...state.base.values()]) {
    const theirs = all.get(agreed.path);
    if (theirs && isSame(theirs, agreed)) state.agree(theirs, agreed.stamp);
    // The server went back to a version that ours had replaced. Ours is then an edit of it, and no conflict.
    else if (theirs && theirs.createdAt < agreed.createdAt) state.agree(theirs);
    else state.agree({ ...agreed, kind: "deleted" });
  }
}
