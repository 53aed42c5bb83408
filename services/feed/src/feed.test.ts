import { connect } from "@casebook/platform/api";
import { Events, openEventLog } from "@casebook/platform/events";
import { concurrently } from "@casebook/platform/lab";
import { afterTest, log, skip, statusOf } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import { describe, expect, test } from "vitest";
import { api, mentionsTopic } from "./api.ts";
import { MAX_TIES } from "./graph.ts";
import { RECENT_LIKES, RECENT_POSTS } from "./people.ts";
import { plainHome } from "./plain.ts";
import { feeds, readAll } from "./testing.ts";
import { CAP } from "./timelines.ts";

const box = await feeds();
const [one, two] = await Promise.all([0, 1].map(() => box.instance({ FEED_THRESHOLD: "2" })));
const members = (count) => Promise.all(Array.from({ length: count }, () => box.member(one.url)));
const about = (user) => ({ params: { userId: user.id } });
const the = (id) => ({ params: { id } });

describe("posts", () => {
  test("any script and emoji come back unchanged, up to 1,000 characters", async () => {
    const [ann] = await members(1);
    const texts = [' 你好\n\tمرحبا e\u0301 é 👩‍👩‍👧 "\\ <b> \u2028 ', "😀".repeat(1000), "x".repeat(1000)];
    for (const text of texts) {
      const made = await ann.call(api.createPost, { body: { text } });
      expect(made).toMatchObject({ text, author: { id: ann.id, handle: ann.handle } });
      expect(Math.abs(Date.parse(made.createdAt) - Date.now())).toBeLessThan(60_000);
      for (const { url } of [one, two]) expect((await ann.at(url).call(api.home)).items[0]).toEqual(made);
    }
  });

  test.each([
    ["x".repeat(1001), "text must be at most 1,000 characters."],
    [" \n", "text must not be empty."],
    ["a\0b", expect.stringContaining("control characters")],
    ["\ud83d", expect.stringContaining("control characters")],
  ])("bad text is refused with its cause (%#)", async (text, message) => {
    const [ann] = await members(1);
    await expect(ann.post(text)).rejects.toMatchObject({ status: 400, message });
  });

  test("posts of one millisecond all show, under IDs that no number could tell apart", async () => {
    const [ann] = await members(1);
    await ann.home();
    const ids = await Promise.all(Array.from({ length: 40 }, () => ann.post()));
    await one.catchUp();
    expect(new Set(ids.map(Number)).size).toBeLessThan(40);
    expect(await ann.home()).toEqual(ids.toSorted().reverse());
  });

  test("an operator can have a user pulled below the threshold, and each post says how it came", async () => {
    const [ann, bob] = await members(2);
    const operator = connect(two.url, await box.token({ operator: true }));
    await bob.follow(ann);
    await bob.home();
    expect(await statusOf(ann.call(api.alwaysPull, about(ann)))).toBe(403);
    expect(await statusOf(operator(api.alwaysPull, about({ id: "1" })))).toBe(404);

    const foretold = [];
    for (const route of [api.alwaysPull, api.pullIfFamous]) {
      await operator(route, about(ann));
      foretold.push((await bob.call(api.getProfile, about(ann))).delivery);
      await ann.post();
    }
    await one.catchUp();
    const shown = (await bob.call(api.home)).items.map((post) => post.delivery).reverse();
    expect([foretold, shown]).toEqual(Array(2).fill(["pulled", "pushed"]));
  });

  test("a retry under the same Idempotency-Key makes one post", async () => {
    const [ann] = await members(1);
    const send = (url, text) => ann.at(url).call(api.createPost, { body: { text }, idempotencyKey: "k" });
    const [first, again] = await Promise.all([send(one.url, "Once"), send(two.url, "Once")]);
    expect([again, await ann.home()]).toEqual([first, [first.id]]);
    expect(await statusOf(send(one.url, "Other"))).toBe(422);
  });

  test("whoever posts or deletes sees it at once on another instance, and others within a second", async () => {
    const [ann, bob] = await members(2);
    await bob.follow(ann);
    const elsewhere = ann.at(two.url);
    const own = async () => (await elsewhere.call(api.postsOf, about(ann))).items.map((post) => post.id);
    expect([await elsewhere.home(), await own()]).toEqual([[], []]);

    const id = await ann.post();
    expect([await elsewhere.home(), await own(), await bob.home()]).toEqual([[id], [id], [id]]);
    expect(await statusOf(bob.call(api.deletePost, the(id)))).toBe(403);
    await ann.call(api.deletePost, the(id));
    expect([await elsewhere.home(), await own()]).toEqual([[], []]);

    skip(1000);
    expect([await bob.home(), await statusOf(bob.call(api.getPost, the(id)))]).toEqual([[], 404]);
    expect(await statusOf(ann.call(api.deletePost, the(id)))).toBe(200);
    expect(await statusOf(ann.call(api.deletePost, the("1")))).toBe(404);
  });

  test("liking twice counts once, and so does taking it back", async () => {
    const [ann, bob] = await members(2);
    const id = await ann.post();
    const twice = (user, route) =>
      Promise.all([one, two, one].map(({ url }) => user.at(url).call(route, the(id))));
    await Promise.all([twice(ann, api.like), twice(bob, api.like)]);
    await twice(bob, api.unlike);
    expect(await bob.at(two.url).call(api.getPost, the(id))).toMatchObject({ likes: 1, liked: false });
    expect(await ann.at(two.url).call(api.getPost, the(id))).toMatchObject({ likes: 1, liked: true });
    expect(await statusOf(bob.call(api.like, the("1")))).toBe(404);
  });

  test("a like is remembered behind more than are cached", async () => {
    const [ann] = await members(1);
    const id = await ann.post();
    await box.db.execute(sql`
      insert into feed.likes select ${ann.id}, ${id}::bigint + generate_series(1, ${RECENT_LIKES}::int)`);
    await ann.call(api.like, the(id));
    expect(await ann.call(api.getPost, the(id))).toMatchObject({ liked: true });
  });

  test("a mention is listed and announced once, but not across a mute or a block", async () => {
    const [ann, bob, muter, blocker] = await Promise.all(
      ["ann", "Bob.b", "muter", "blocker"].map((handle) => box.member(one.url, handle)),
    );
    await muter.call(api.mutes.add, about(ann));
    await blocker.call(api.blocks.add, about(ann));
    const text = "@bob.b, @BOB.B. @ann @muter @blocker @nobody x@muter";
    const { id, mentions } = await ann.call(api.createPost, { body: { text } });
    expect(mentions.map((user) => user.handle)).toEqual(["Bob.b", "ann", "muter", "blocker"]);

    const listed = async (user) => (await user.call(api.mentions)).items.map((post) => post.id);
    expect(await Promise.all([bob, muter, blocker].map(listed))).toEqual([[id], [], []]);

    await one.catchUp();
    const eventLog = await openEventLog(box.env, log);
    afterTest(() => eventLog.close());
    const told = [];
    const listener = new Events(eventLog, box.db, log).consume(mentionsTopic, "test", async (_tx, events) => {
      told.push(...events.map((event) => event.data));
    });
    afterTest(listener.stop);
    await listener.catchUp();
    expect(told).toEqual([{ userId: bob.id, postId: id, author: { id: ann.id, handle: "ann" }, text }]);

    await ann.call(api.deletePost, the(id));
    expect(await listed(bob)).toEqual([]);
  });
});

describe("ties", () => {
  test("a new follow brings in earlier posts, and a mute hides them until it is undone", async () => {
    const [ann, bob] = await members(2);
    const id = await ann.post();
    const homes = [await bob.at(two.url).home()];
    for (const route of [api.follows.add, api.mutes.add, api.mutes.remove, api.follows.remove]) {
      await bob.call(route, about(ann));
      homes.push(await bob.at(two.url).home());
    }
    expect(homes).toEqual([[], [id], [], [id], []]);
  });

  test("a block ends both follows at once, and hides each from the other", async () => {
    const [ann, bob] = await members(2);
    await Promise.all([ann.follow(bob), bob.follow(ann)]);
    const sides = [
      { me: ann.at(two.url), other: bob, mine: await ann.post() },
      { me: bob.at(two.url), other: ann, mine: await bob.post() },
    ];
    for (const { me } of sides) expect(await me.home()).toHaveLength(2);

    await ann.call(api.blocks.add, about(bob));
    for (const [i, { me, other, mine }] of sides.entries()) {
      const theirs = the(sides[1 - i].mine);
      expect(await me.home()).toEqual([mine]);
      const calls = [me.follow(other), me.call(api.postsOf, about(other)), me.call(api.like, theirs)];
      expect(await Promise.all(calls.map(statusOf))).toEqual([403, 403, 404]);
    }
    expect(await ann.call(api.getProfile, about(bob))).toMatchObject({ followers: 0, blocked: true });
  });

  test("a follow that races a block never outlives it", async () => {
    const [ann, ...others] = await members(12);
    await Promise.all(
      others.flatMap((other) => [
        statusOf(other.at(two.url).follow(ann)),
        ann.call(api.blocks.add, about(other)),
      ]),
    );
    expect((await ann.call(api.followers)).items).toEqual([]);
  });

  test("following twice counts once, and the lists page", async () => {
    const [ann, ...fans] = await members(4);
    await Promise.all(fans.flatMap((fan) => [fan.follow(ann), fan.follow(ann), fan.at(two.url).follow(ann)]));
    expect(await fans[0].call(api.getProfile, about(ann))).toMatchObject({ followers: 3, followed: true });
    const listed = await readAll((cursor) => ann.call(api.followers, { query: { limit: 2, cursor } }));
    expect(listed.toSorted()).toEqual(fans.map((fan) => fan.id).toSorted());
    expect((await fans[0].call(api.follows.list)).items).toEqual([{ id: ann.id, handle: ann.handle }]);
  });

  test("no one can follow themselves, a stranger, or more than the limit", async () => {
    const [ann, ...others] = await members(4);
    expect([await statusOf(ann.follow(ann)), await statusOf(ann.follow({ id: "1" }))]).toEqual([400, 404]);
    await box.db.execute(
      sql`insert into feed.follows select ${ann.id}, generate_series(2, ${MAX_TIES}::int)`,
    );
    const statuses = await Promise.all(others.map((other) => statusOf(ann.follow(other))));
    expect(statuses.toSorted()).toEqual([200, 409, 409]);
  });

  test("only an operator may import follows, and a block still holds", async () => {
    const [ann, bob, cat] = await members(3);
    await cat.call(api.blocks.add, about(ann));
    const body = { pairs: [bob, cat].map(({ id }) => [ann.id, id]) };
    expect(await statusOf(ann.call(api.importFollows, { body }))).toBe(403);
    expect(await statusOf(connect(one.url)(api.home))).toBe(401);
    const operator = connect(one.url, await box.token({ operator: true }));
    expect(await operator(api.importFollows, { body })).toEqual({ refused: 1 });
    expect((await ann.call(api.follows.list)).items).toMatchObject([{ id: bob.id }]);
  });
});

describe("paging", () => {
  test("it neither repeats nor skips while posts arrive, and goes on from Postgres past every cap", async () => {
    const [reader, friend, star, ...fans] = await members(5);
    await Promise.all([reader.follow(friend), ...[reader, ...fans].map((fan) => fan.follow(star))]);
    await reader.home();
    await concurrently(CAP + 150 + RECENT_POSTS + 10, 50, (i) => (i < CAP + 150 ? friend : star).post());
    await one.catchUp();

    const all = await plainHome(box.db, reader.id);
    const whileArriving = (route, params) =>
      readAll(async (cursor) => {
        const page = await reader.call(route, { params, query: { limit: 70, cursor } });
        await Promise.all([friend.post(), star.post()]);
        return page;
      });
    expect(await whileArriving(api.home)).toEqual(all);
    expect(await reader.tier(`?cursor=${all.at(-20)}`)).toBe("postgres");
    const stars = await plainHome(box.db, star.id);
    await one.catchUp();
    expect(await whileArriving(api.postsOf, { userId: star.id })).toEqual(stars);
  });

  test("a user's posts go on without a gap at an instance that had cached them earlier", async () => {
    const [ann, bob] = await members(2);
    const page = (url, cursor) =>
      bob.at(url).call(api.postsOf, { ...about(ann), query: { limit: 1, cursor } });
    await Promise.all([ann.post(), bob.post()]);
    for (let round = 0; round < 5; round++) {
      await two.catchUp();
      await page(two.url);
      const [older, newer] = (await Promise.all([ann.post(), ann.post()])).toSorted();
      expect((await page(two.url, newer)).items).toMatchObject([{ id: older }]);
    }
  });

  test("a page is full however many of the newest posts are deleted", async () => {
    const [ann] = await members(1);
    await ann.home();
    const ids = [];
    for (let i = 0; i < 12; i++) ids.unshift(await ann.post());
    await Promise.all(ids.splice(0, 9).map((id) => ann.call(api.deletePost, the(id))));
    expect(await ann.call(api.home, { query: { limit: 2 } })).toMatchObject({ next: ids[1] });
    expect(await ann.call(api.home, { query: { limit: 3 } })).toMatchObject({ next: null });
  });

  test("a reader who polls for what is new gets each post once, from writers on two instances", async () => {
    const [reader, friend, star, ...fans] = await members(5);
    await Promise.all([reader.follow(friend), ...[reader, ...fans].map((fan) => fan.follow(star))]);
    let writing = true;
    const written = concurrently(120, 6, (i) => (i % 3 ? friend : star).at([one, two][i % 2].url).post());
    void written.finally(() => (writing = false));

    const got = [];
    for (let isLast = false, turn = 0; !isLast; turn++) {
      isLast = !writing;
      const { call } = reader.at([one, two][turn % 2].url);
      const query = { limit: 5, since: got[0] };
      got.unshift(...(await readAll((cursor) => call(api.home, { query: { ...query, cursor } }))));
    }
    expect(got).toHaveLength(120);
    expect(got).toEqual(await plainHome(box.db, reader.id));
  });
});
