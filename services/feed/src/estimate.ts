// What pushing and pulling each cost a large network, and how much Redis its timelines fill.
import { DAYS_PER_YEAR, type Model, SECONDS_PER_DAY } from "@casebook/estimate";
import { ID_BYTES } from "./ids.ts";
import { CAP } from "./timelines.ts";

export const estimate: Model = ({ assume, step }) => {
  const users = assume("users", "Users", 500e6);
  const active = assume("active", "Share of them who are active", 20, "%") / 100;
  const perDay = assume("posts", "Posts by an active user", 1, "a day");
  const readsPerDay = assume("reads", "Home reads by an active user", 20, "a day");
  const following = assume("following", "Users that one follows, and so followers of one", 200);
  const star = assume("star", "Followers of the most followed", 100e6);
  const speed = assume("speed", "Followers that one worker gets through", 200_000, "a second");
  const bytes = assume("bytes", "Size of a post", 300, "bytes");

  const perSecond = (daily: number) => (users * active * daily) / SECONDS_PER_DAY;
  const posts = step("Posts", "users × active × posts / 86,400", perSecond(perDay), "a second");
  const reads = step("Home reads", "users × active × reads / 86,400", perSecond(readsPerDay), "a second");
  step("Pull: lookups", "home reads × following", reads * following, "a second");
  const writes = step("Push: writes", "posts × following", posts * following, "a second");
  step("Push: writes without the idle", "writes × active", writes * active, "a second");
  step("Push: one post by the star", "star / speed", star / speed, "seconds");
  step("Timelines", `users × active × ${CAP} × ${ID_BYTES}`, users * active * CAP * ID_BYTES, "bytes");
  step(
    "Posts in a year",
    "posts × 86,400 × 365 × bytes",
    posts * SECONDS_PER_DAY * DAYS_PER_YEAR * bytes,
    "bytes",
  );
};
