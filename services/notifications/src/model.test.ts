// The central promise, on two instances and against a plain model: whatever was accepted is in the inbox once, and
// reaches each address that wants it, though calls are repeated and providers fail.
import { connect } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import { sql } from "drizzle-orm";
import fc from "fast-check";
import { expect, test } from "vitest";
import { api, CHANNELS } from "./api.ts";
import { notifiers } from "./testing.ts";

const box = await notifiers();
const instances = await Promise.all([box.instance(), box.instance()]);
const tomorrow = new Date(Date.now() + 86_400_000).toISOString();

const kind = fc.constantFrom("news", "bills");
const step = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({
      send: fc.record({ kind, channels: fc.subarray([...CHANNELS]), later: fc.boolean() }),
    }),
  },
  fc.record({
    set: fc.record({
      channel: fc.constantFrom(...CHANNELS),
      kind: fc.oneof(kind, fc.constant("all")),
      on: fc.boolean(),
    }),
  }),
  fc.record({ cancel: fc.nat() }),
  fc.record({ dawn: fc.constant(true) }),
);

/** Hurries the retries, so that no backoff has to be waited out. */
const drained = () =>
  until("every delivery to end", async () => {
    await box.db.execute(
      sql`update notifications.deliveries set due_at = now() where due_at > now() and not leased`,
    );
    const { rowCount } = await box.db.execute(sql`
      select from notifications.deliveries where due_at is not null
      union all select from notifications.schedules where send_at <= now()`);
    if (rowCount) await Promise.all(instances.map((instance) => instance.catchUp()));
    return rowCount === 0;
  });

test("every accepted message is in the inbox once, and at each address that wanted it when it was sent", async () => {
  const property = fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 25 }), async (steps) => {
    const alice = await instances[0].person(...CHANNELS);
    await alice.setFault({ failureRate: 0.3 });
    const model = { off: new Set(), scheduled: [], inbox: [], received: [] };
    function post({ subject, kind, channels }) {
      model.inbox.push(subject);
      for (const channel of channels)
        if (!model.off.has(`${channel} ${kind}`) && !model.off.has(`${channel} all`))
          model.received.push(`${channel} ${subject}`);
    }

    for (const [i, { send, set, cancel, dawn }] of [...steps, { dawn: true }].entries()) {
      if (send) {
        const { later, ...message } = { ...send, subject: `Message ${i}` };
        const input = {
          body: { userId: alice.id, body: "", ...message, sendAt: later ? tomorrow : undefined },
          idempotencyKey: `${alice.id} ${i}`,
        };
        const [{ id }, repeat] = await Promise.all(
          instances.map(({ operator }) => operator(api.send, input)),
        );
        expect(repeat.id).toBe(id);
        if (later) model.scheduled.push({ id, ...message });
        else post(message);
      } else if (set) {
        await drained();
        const { on, ...params } = set;
        await connect(instances[i % 2].url, alice.token)(api.setPreference, { params, body: { on } });
        model.off[on ? "delete" : "add"](`${params.channel} ${params.kind}`);
      } else if (dawn) {
        await box.db.execute(sql`update notifications.schedules set send_at = now()`);
        model.scheduled.splice(0).forEach(post);
      } else if (model.scheduled.length > 0) {
        const [{ id }] = model.scheduled.splice(cancel % model.scheduled.length, 1);
        await instances[i % 2].operator(api.cancel, { params: { id } });
      }
    }

    await drained();
    const inbox = await alice.inbox();
    expect(inbox.map(({ subject }) => subject).sort()).toEqual(model.inbox.sort());
    expect(inbox.map(({ seq }) => seq)).toEqual(inbox.map((_, i) => inbox.length - i));
    const received = (await alice.received()).map(
      ({ channel, subject, text }) => `${channel} ${subject || text}`,
    );
    expect(received.sort()).toEqual(model.received.sort());
  });
  await fc.assert(property, { seed: 1, numRuns: 4, endOnFailure: true });
});
