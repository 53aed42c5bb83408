// Who is told of the messages that they were not there for.
import { Events, openEventLog } from "@casebook/platform/events";
import { afterTest, log } from "@casebook/platform/testing";
import { sql } from "drizzle-orm";
import { expect, test } from "vitest";
import { api, missedTopic } from "./api.ts";
import { chats, wire } from "./testing.ts";

// No heartbeat comes due, so time passes only when a test says so.
const { users, crowd, instance, db, env, first } = await chats(undefined, { CHAT_HEARTBEAT_MS: "3600000" });
const second = await instance();

/** Returns the way to ask for a conversation's events so far. */
async function listen() {
  const eventLog = await openEventLog(env, log);
  afterTest(() => eventLog.close());
  const events = [];
  const consumer = new Events(eventLog, db, log).consume(missedTopic, "test", async (_tx, batch) => {
    events.push(...batch.map(({ data }) => data));
  });
  afterTest(consumer.stop);
  return async ({ id }) => {
    for (const barrier of [first, second, first, consumer]) await barrier.catchUp();
    return events.filter(({ conversationId }) => conversationId === id);
  };
}

const age = ({ id }, hours) =>
  db.execute(sql`
    with aged as (update chat.entries set at = at - ${hours} * interval '1 hour' where conversation_id = ${id})
    update chat.heartbeats
    set seen_at = seen_at - ${hours} * interval '1 hour', online_until = online_until - ${hours} * interval '1 hour'
    where user_id in (select user_id from chat.members where conversation_id = ${id})`);

async function comeAndGo(holder) {
  const { socket, closed } = await wire(second, holder);
  socket.close();
  await closed;
}

test("a message to someone offline emits an event, in a small group and a large one", async () => {
  const eventsOf = await listen();
  const [ann, here, away] = await users(3);
  await wire(second, here);
  const extras = await crowd(100);
  const groups = [[here.id], [here.id, away.id], [here.id, away.id, ...extras]];
  const [pair, small, large] = await Promise.all(groups.map((members) => ann.start(members)));
  for (const params of [pair, small, large, small, large]) await ann.say(params, "😀".repeat(101), "resent");

  const told = { count: 1, seq: 1, senderId: ann.id, preview: "😀".repeat(100) };
  const events = await Promise.all([pair, small, large].map(eventsOf));
  expect(events).toMatchObject([[], [{ ...told, recipientIds: [away.id] }], [told]]);
  expect(new Set(events[2][0].recipientIds)).toEqual(new Set([away.id, ...extras]));
});

test.each([0, 100])(
  "with %i others, one who had left but still seemed online is told once their last device lapses",
  async (size) => {
    const eventsOf = await listen();
    const [ann, gone, marked, returned] = await users(4);
    const others = [gone, marked, returned];
    const params = await ann.start([...others.map(({ id }) => id), ...(await crowd(size))]);
    const told = async ({ id }) =>
      (await eventsOf(params)).filter(({ recipientIds }) => recipientIds.includes(id));
    for (const user of others) await wire(first, user);
    await ann.say(params, "seen");
    await age(params, 1);
    for (const holder of [...others, await gone.otherDevice()]) await comeAndGo(holder);

    for (const text of ["deleted", "one", "two"]) await ann.say(params, text);
    await ann.call(api.deleteMessage, { params: { ...params, seq: 2 } });
    await gone.say(params, "his own");
    await marked.call(api.mark, { params: { ...params, type: "delivered" }, body: { seq: 5 } });
    expect(await told(gone)).toEqual([]);

    await age(params, 2);
    await comeAndGo(await returned.otherDevice());
    await age(params, 2);
    expect(await Promise.all(others.map(told))).toMatchObject([
      [{ recipientIds: [gone.id], count: 2, seq: 4, senderId: ann.id, preview: "two" }],
      [],
      [],
    ]);
  },
);
