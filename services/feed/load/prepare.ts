// The network that a load runs on. It is the same every time, so a second load makes no more users.
import { randomUUID } from "node:crypto";
import { connect } from "@casebook/platform/api";
import { concurrently, type Load } from "@casebook/platform/lab";
import { api } from "../src/api.ts";
import { importGraph } from "../src/import.ts";
import type { Member, Run } from "./ledger.ts";
import { powerLaw } from "./network.ts";

const USERS = 1000;
/** One user in this many signs in. The others only follow. */
const ONE_IN = 5;

export const prepare: Load["prepare"] = async (stack) => {
  const handles = Array.from({ length: USERS }, (_, user) => `feed-load-${user}`);
  const draw = powerLaw(USERS);
  // Most follow about ten, and a few follow hundreds.
  const edges = handles.flatMap((_, user) =>
    draw(user, Math.ceil(300 / Math.sqrt(USERS - user))).flatMap((other) => [user, other]),
  );
  await importGraph(stack, { handles, edges });

  const members: Member[] = [];
  await concurrently(USERS / ONE_IN, 16, async (i) => {
    const { user, token } = await stack.signIn(`feed-load-${i * ONE_IN}`);
    const { items } = await connect(stack.url, token)(api.follows.list, { query: { limit: 1000 } });
    members[i] = { id: user.id, token, sources: [user.id, ...items.map((other) => other.id)] };
  });
  return { members, runs: [{ url: stack.url, tag: randomUUID().slice(0, 8) } satisfies Run] };
};
