import { concurrently, type Load } from "@casebook/platform/lab";
import { audit, lose } from "./audit.ts";

export const chatLoad: Load = {
  script: new URL("chat.k6.ts", import.meta.url),
  rate: 10,
  async prepare({ signIn, users }, { rate }) {
    const run = `chat-${Date.now().toString(36)}`;
    const talkers: { id: string; token: string }[] = [];
    // Three for each conversation, and enough that few are in two at once.
    await concurrently(3 * Math.ceil(2 * rate), 8, async (i) => {
      const { user, token } = await signIn(`${run}-${i}`);
      talkers.push({ id: user.id, token });
    });
    const absent = await users(Array.from({ length: 100 }, (_, i) => `${run}-away-${i}`));
    return { talkers, absent: absent.map((user) => user.id) };
  },
  audit,
  lose,
};
