export { type Phrase, PhraseList, type Phrases, phraseAt } from "./phrases.ts";
export { cutByWeight, Shards } from "./shards.ts";
export { byRank, TOP, Trie } from "./trie.ts";
