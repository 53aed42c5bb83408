// HTTP in, HTTP out.
import type { ServerResponse } from "node:http";
import { invalid, Problem } from "@casebook/platform/api";
import type { Users } from "@casebook/platform/identity";
import { handle } from "@casebook/platform/service";
import { api } from "./api.ts";
import type { Delivery } from "./delivery.ts";
import type { Edits } from "./edits.ts";
import { type Graph, TIES } from "./graph.ts";
import { recycle } from "./json.ts";
import type { Publish } from "./publish.ts";
import type { Page, Reading } from "./reading.ts";

interface Parts {
  reading: Reading;
  publish: Publish;
  edits: Edits;
  graph: Graph;
  delivery: Delivery;
  users: Users;
}

export function routes({ reading, publish, edits, graph, delivery, users }: Parts) {
  async function mustFind(userId: string) {
    const user = (await users.byId([userId])).get(userId);
    if (!user) throw invalid("userId", "is no one's", 404);
    return user;
  }

  async function named({ items, next }: { items: string[]; next: string | null }) {
    const found = await users.byId(items);
    return { items: items.flatMap((id) => found.get(id) ?? []), next };
  }

  function send(res: ServerResponse, { json, tier }: Page): Buffer {
    res.setHeader("server-timing", `cache;desc=${tier}`);
    res.on("finish", () => recycle(json));
    return json;
  }

  return [
    handle(api.home, async ({ caller, query, res }) => send(res, await reading.home(caller.userId, query))),

    handle(api.postsOf, async ({ caller, params, query, res }) => {
      const author = await mustFind(params.userId);
      return send(res, await reading.postsOf(caller.userId, author.id, query));
    }),

    handle(api.mentions, async ({ caller, query, res }) =>
      send(res, await reading.mentions(caller.userId, query)),
    ),

    handle(api.createPost, ({ caller, body, idempotency, trace }) =>
      publish(caller.userId, body.text, idempotency, trace),
    ),

    handle(api.getPost, ({ caller, params }) => reading.post(caller.userId, params.id)),

    handle(api.deletePost, async ({ caller: { userId }, params }) => {
      if ((await reading.authorOf(params.id)) !== userId) throw new Problem(403, "This post is not yours.");
      await edits.delete({ userId, postId: params.id });
    }),

    handle(api.like, async ({ caller: { userId }, params }) => {
      await reading.post(userId, params.id);
      await edits.like({ userId, postId: params.id });
    }),

    handle(api.unlike, ({ caller: { userId }, params }) => edits.unlike({ userId, postId: params.id })),

    handle(api.getProfile, async ({ caller, params }) => ({
      ...(await mustFind(params.userId)),
      ...(await graph.between(caller.userId, params.userId)),
      delivery: await delivery.of(params.userId),
    })),

    ...TIES.flatMap((tie) => [
      ...(["add", "remove"] as const).map((change) =>
        handle(api[tie][change], async ({ caller, params }) =>
          graph[tie][change]([caller.userId, (await mustFind(params.userId)).id]),
        ),
      ),
      handle(api[tie].list, async ({ caller, query }) => named(await graph[tie].list(caller.userId, query))),
    ]),

    handle(api.followers, async ({ caller, query }) => named(await graph.followers(caller.userId, query))),

    handle(api.alwaysPull, async ({ params }) =>
      delivery.setAlwaysPulled((await mustFind(params.userId)).id, true),
    ),

    handle(api.pullIfFamous, async ({ params }) =>
      delivery.setAlwaysPulled((await mustFind(params.userId)).id, false),
    ),

    handle(api.importFollows, async ({ body: { pairs } }) => {
      const found = await users.byId(pairs.flat());
      const stranger = pairs.flat().find((id) => !found.has(id));
      if (stranger) throw invalid("pairs", `hold the ID ${stranger}, which is no one's`);
      let refused = 0;
      const countRefusal = (error: unknown) => {
        if (!(error instanceof Problem) || error.status >= 500) throw error;
        refused++;
      };
      await Promise.all(pairs.map((pair) => graph.follows.add(pair).catch(countRefusal)));
      return { refused };
    }),
  ];
}
