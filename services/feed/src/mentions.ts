// Finds the users whom a post names as @handle. A word that is no one's handle is only text.
import type { User, Users } from "@casebook/platform/identity";

const MAX_MENTIONS = 20;
/** Not after a letter or a slash, where the @ belongs to a mail address or a URL. */
const MENTION = /(?<![\w@/.-])@(\w[\w.-]*)/g;

export async function findMentions(users: Users, text: string): Promise<User[]> {
  // A handle may end in a dot, but more often the sentence does.
  const spellings = [...text.matchAll(MENTION)].map(([, word = ""]) => [word, word.replace(/[.-]+$/, "")]);
  const known = await users.byHandle(spellings.flat());
  const named = spellings.flatMap(([word = "", trimmed = ""]) => known.get(word) ?? known.get(trimmed) ?? []);
  return [...new Map(named.map((user) => [user.id, user])).values()].slice(0, MAX_MENTIONS);
}
