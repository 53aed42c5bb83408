// The one way from text to terms, for pages, queries and snippets alike.
import { analyzer } from "@casebook/postings";
import { stem } from "porter2";

export const analyze = analyzer(stem);
