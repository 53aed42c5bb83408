// The plain model that tests hold devices to: a member gets a conversation's entries, in order, from the one
// that adds them to the one that removes them.
import type { Entry } from "./api.ts";

export const logOf = (entries: Entry[], conversationId: string) =>
  entries.filter((entry) => entry.type !== "receipt" && entry.conversationId === conversationId);

export function dueTo(userId: string, log: Entry[]): Entry[] {
  let isMember = false;
  return log.filter((entry) => {
    if (!("members" in entry && entry.members.includes(userId))) return isMember;
    isMember = entry.type === "join";
    return true;
  });
}
