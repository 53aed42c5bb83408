// Most accounts are not read on most days. Keeping no timeline for them saves writes and memory, and costs each
// of them one slower read when they return.
import { atLeast, type Experiment } from "@casebook/platform/lab";
import { trials } from "./trial.ts";

/** One user in this many is active. */
const ONE_IN = 5;

export const inactive: Experiment = async (setup) => {
  const { users, run, method } = await trials(setup);

  const arm = (isActive: (user: number) => boolean) => async () => {
    const result = await run({ threshold: users, isActive });
    return {
      "writes per post": result.writesPerPost,
      "seconds to fan out": result.seconds,
      "Redis MB": result.megabytes,
      "read ms on return": result.readMs,
    };
  };

  return {
    method: `${method} Every post is pushed. One user in ${ONE_IN} is active, and the readers who return are not.`,
    arms: {
      "a timeline for everyone": arm(() => true),
      "skip the idle": arm((user) => user % ONE_IN === 0 && user < 0.99 * users),
    },
    claims(median) {
      const saving = (metric: string) =>
        median("a timeline for everyone", metric) / median("skip the idle", metric);
      return [atLeast("count", "Times fewer writes", saving("writes per post"), 0.8 * ONE_IN)];
    },
  };
};
