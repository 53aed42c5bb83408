// How fast a large crawl must go, how many hosts that takes if it is polite, and what it leaves to store.
import { type Model, SECONDS_PER_DAY } from "@casebook/estimate";

export const estimate: Model = ({ assume, step }) => {
  const pages = assume("pages", "Pages", 1e9);
  const days = assume("days", "Each is fetched again after", 30, "days");
  const pageBytes = assume("page", "Size of a page", 100e3, "bytes");
  const gap = assume("gap", "From one request to a host to the next", 1, "s");
  const links = assume("links", "Links on a page", 50);
  const words = assume("words", "Words on a page", 1000);
  const wordBytes = assume("word", "Size of a word in the index", 3, "bytes");

  const rate = step("Fetches", "pages / days / 86,400", pages / days / SECONDS_PER_DAY, "a second");
  step("Hosts in hand at once", "fetches × gap", rate * gap);
  step("Links to check", "fetches × links", rate * links, "a second");
  step("Bloom filter of the URLs, at 1%", "pages × 1.2", pages * 1.2, "bytes");
  step("Raw pages", "pages × page", pages * pageBytes, "bytes");
  step("Index", "pages × words × word", pages * words * wordBytes, "bytes");
};
