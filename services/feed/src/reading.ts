// A read is four stages: IDs, load, filter, present. Each stage takes the whole page at once, so the number of
// round trips does not grow with its size. Where the caches cannot fill a page, its IDs come from Postgres.
import { Problem, toPage } from "@casebook/platform/api";
import type { Span } from "./api.ts";
import type { Bodies } from "./bodies.ts";
import type { Ids, Run, Slice } from "./ids.ts";
import { type Shown, toJson } from "./json.ts";
import type { Moment, Now } from "./moment.ts";
import { NEWCOMER, type People, type Person, RECENT_LIKES } from "./people.ts";
import type { FeedQueries } from "./queries.ts";
import { type HomeSources, merge, recentPosts } from "./sources.ts";

const NO_SUCH_POST = new Problem(404, "There is no such post.");

interface Parts {
  now: Now;
  people: People;
  bodies: Bodies;
  sources: HomeSources;
  queries: FeedQueries;
}

type Viewer = { id: string; person: Person; moment: Moment };

interface Timeline {
  cached?: { runs: Run[]; tier: string };
  query(slice: Slice): Promise<Ids>;
  shows?(authorId: bigint): boolean;
  /** Called when so many of the cached IDs were filtered out that they could not fill the page. */
  onClutter?(): Promise<void>;
}

/** `tier` says where the IDs came from. */
export type Page = { json: Buffer; tier: string };

export class Reading {
  /** Pages so far, by where their IDs came from. */
  readonly pages: Record<string, number> = { redis: 0, rebuilt: 0, recent: 0, postgres: 0 };
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async home(userId: string, span: Span): Promise<Page> {
    const { sources, queries } = this.#parts;
    const viewer = await this.#viewer(userId);
    const { person, moment } = viewer;
    const reader = { id: userId, version: person.version, generation: moment.generation };
    return this.#page(viewer, span, {
      cached: await sources.of(reader, person, moment),
      query: (slice) => queries.home(userId, slice),
      // A fan-out that listed its followers just before an unfollow may push just after it.
      shows: (authorId) => person.sources.has(authorId),
      onClutter: () => sources.forget(reader),
    });
  }

  async postsOf(userId: string, authorId: string, span: Span): Promise<Page> {
    // The cursor may come from an instance that knew of newer posts by this author.
    const viewer = await this.#viewer(userId, authorId);
    const author = await this.#visible(viewer, authorId);
    if (!author) throw new Problem(403, "One of you has blocked the other.");
    return this.#page(viewer, span, {
      cached: { runs: [recentPosts(author)], tier: "recent" },
      query: (slice) => this.#parts.queries.postsOf(authorId, slice),
    });
  }

  async mentions(userId: string, span: Span): Promise<Page> {
    const query = (slice: Slice) => this.#parts.queries.mentioning(userId, slice);
    return this.#page(await this.#viewer(userId), span, { query });
  }

  /** A post that is deleted, or hidden by a block, looks exactly like one that never was. */
  async post(userId: string, postId: string): Promise<Buffer> {
    const viewer = await this.#viewer(userId);
    const [post] = await this.#loadAndFilter([BigInt(postId)]);
    if (!post || !(await this.#visible(viewer, String(post.body.authorId)))) throw NO_SUCH_POST;
    return toJson("", await this.#markLiked(viewer, [post]), "");
  }

  /** Even of a deleted post, so that a delete can be repeated. */
  async authorOf(postId: string): Promise<string> {
    const { value } = await this.#parts.bodies.get(postId);
    if (!value) throw NO_SUCH_POST;
    return String(value.authorId);
  }

  async #page(viewer: Viewer, { limit, cursor, since }: Span, timeline: Timeline): Promise<Page> {
    // A post that is newer than the moment may have overtaken an older one, and waits for the next read.
    const newest = viewer.moment.lastId + 1n;
    const before = cursor !== undefined && BigInt(cursor) < newest ? BigInt(cursor) : newest;
    const after = BigInt(since ?? 0);

    if (timeline.cached) {
      // One more shows whether there is a next page, and a few spare stand in for deleted posts.
      const count = limit + 4 + (limit >> 4);
      const { ids, isAll } = merge(timeline.cached.runs, { before, after, count });
      if (isAll || ids.length > limit) {
        const posts = await this.#loadAndFilter(ids, timeline.shows);
        const { items, next } = toPage(posts, limit, (post) => String(post.id));
        if (isAll || next) return this.#present(viewer, items, next, timeline.cached.tier);
        if (ids.length === count) await timeline.onClutter?.();
      }
    }
    const ids = await timeline.query({ before, after, count: limit + 1 });
    const { items, next } = toPage(ids.newest(), limit, String);
    return this.#present(viewer, await this.#loadAndFilter(items), next, "postgres");
  }

  async #loadAndFilter(ids: bigint[], shows?: Timeline["shows"]): Promise<Shown[]> {
    const bodies = await this.#parts.bodies.getAll(ids.map((id) => id.toString()));
    const posts: Shown[] = [];
    ids.forEach((id, i) => {
      const body = bodies[i];
      if (body?.json.length && (shows?.(body.authorId) ?? true)) posts.push({ id, body, liked: false });
    });
    return posts;
  }

  async #markLiked({ id: userId, person: { likes } }: Viewer, posts: Shown[]): Promise<Shown[]> {
    const ids = posts.map((post) => post.id);
    const reachesPast = (ids.at(-1) ?? Number.POSITIVE_INFINITY) <= likes.floorOf(RECENT_LIKES);
    const liked = reachesPast ? await this.#parts.queries.likedAmong(userId, ids) : likes;
    for (const post of posts) post.liked = liked.has(post.id);
    return posts;
  }

  async #present(viewer: Viewer, posts: Shown[], next: string | null, tier: string): Promise<Page> {
    this.pages[tier] = (this.pages[tier] ?? 0) + 1;
    const items = await this.#markLiked(viewer, posts);
    return { json: toJson('{"items":[', items, `],"next":${JSON.stringify(next)}}`), tier };
  }

  async #viewer(id: string, ...otherIds: string[]): Promise<Viewer> {
    const moment = await this.#parts.now([id, ...otherIds]);
    return { id, moment, person: (await this.#parts.people.get(id)).value ?? NEWCOMER };
  }

  /** The author, unless either has blocked the other. */
  async #visible(viewer: Viewer, authorId: string): Promise<Person | undefined> {
    const author = (await this.#parts.people.get(authorId)).value ?? NEWCOMER;
    const isBlocked = viewer.person.blocked.has(BigInt(authorId)) || author.blocked.has(BigInt(viewer.id));
    return isBlocked ? undefined : author;
  }
}
