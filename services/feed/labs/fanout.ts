// Push pays for every follower when a post is made, and pull for every author when a page is read. A threshold
// between them spares the writes of the few who have most of the followers.
import { atLeast, atMost, type Experiment } from "@casebook/platform/lab";
import { trials } from "./trial.ts";

export const fanout: Experiment = async (setup) => {
  const { users, run, method } = await trials(setup);

  const arm = (threshold: number) => async () => {
    const result = await run({ threshold, isActive: () => true });
    return {
      "writes per post": result.writesPerPost,
      "ms until visible": result.visibleMs,
      "ms until delivered": result.deliveredMs,
      "read ms": result.readMs,
      "Redis MB": result.megabytes,
    };
  };
  const nameOf = (threshold: number) => `hybrid at ${threshold.toLocaleString("en-US")}`;
  const sweep = setup.quick ? [users / 10] : [users / 10, users / 100, users / 1000];
  const hybrid = nameOf(users / 10);

  return {
    method: `${method} "Read" is the median time in the service for a reader's first page after that. Then the star posts: "visible" is to the last follower, and "delivered" is to every timeline.`,
    arms: {
      push: arm(users),
      ...Object.fromEntries(sweep.map((threshold) => [nameOf(threshold), arm(threshold)])),
      pull: arm(0),
    },
    claims(median) {
      const ratio = (metric: string, one: string, other: string) =>
        median(one, metric) / median(other, metric);
      return [
        atLeast(
          "count",
          `Push's writes over those of ${hybrid}`,
          ratio("writes per post", "push", hybrid),
          2,
        ),
        // Someone with no followers at all is not over the threshold, and is pushed to their own timeline.
        atMost("count", "Pull's writes per post", median("pull", "writes per post"), 1),
        atLeast("timing", `Pull's read time over that of ${hybrid}`, ratio("read ms", "pull", hybrid), 1),
      ];
    },
  };
};
