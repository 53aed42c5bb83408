// How many keystrokes a large search box sends, and whether what they ask about fits in memory.
import { type Model, SECONDS_PER_DAY } from "@casebook/estimate";

export const estimate: Model = ({ assume, step }) => {
  const users = assume("users", "Users", 10e6, "a day");
  const searches = assume("searches", "Searches for each user", 10, "a day");
  const keystrokes = assume("keystrokes", "Keystrokes for each search", 20);
  const peak = assume("peak", "Peak over average", 2);
  const voteBytes = assume("vote", "Size of a vote, with its indexes", 250, "bytes");
  const days = assume("days", "Votes are kept for", 30, "days");
  const phrases = assume("phrases", "Phrases that enough users share", 10e6);
  const phraseBytes = assume("phrase", "Size of a phrase in a snapshot", 55, "bytes");

  const queries = step(
    "Queries",
    "users × searches / 86,400",
    (users * searches) / SECONDS_PER_DAY,
    "a second",
  );
  const lookups = step("Lookups", "queries × keystrokes", queries * keystrokes, "a second");
  step("Lookups at peak", "lookups × peak", lookups * peak, "a second");
  step(
    "Votes, if none repeats",
    "users × searches × days × vote",
    users * searches * days * voteBytes,
    "bytes",
  );
  step("Snapshot", "phrases × phrase", phrases * phraseBytes, "bytes");
};
