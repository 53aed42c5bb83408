// Who follows whom in a made-up network: a few users have most of the followers.
import { seededRandom, zipf } from "@casebook/platform/lab";

/** Returns the way to draw `count` distinct others for a user. The user of rank r is drawn with a weight of 1 / r. */
export function powerLaw(users: number): (user: number, count: number) => number[] {
  const popular = zipf(users, 1, seededRandom(1));
  return (user, count) => {
    const drawn = new Set([user]);
    while (drawn.size <= count) drawn.add(popular());
    return [...drawn].slice(1);
  };
}
