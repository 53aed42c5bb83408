import { connect } from "@casebook/platform/api";
import { Events, openEventLog } from "@casebook/platform/events";
import { afterTest, log, statusOf } from "@casebook/platform/testing";
import { expect, test } from "vitest";
import { api, sharesTopic } from "./api.ts";
import { drives, hashOf, piecesOf } from "./testing.ts";

const box = await drives();

const share = ({ call, params }, { handle }, role) => call(api.share, { params, body: { handle, role } });

function readBlocks(token, id, ...blocks) {
  return fetch(`${box.first.url}/api/drive/namespaces/${id}/blocks/read`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify({ hashes: blocks.map(hashOf) }),
  });
}

/** The statuses of every call on a namespace that holds "file", by the role that each needs. */
async function attempts(user, id) {
  const { call, params, get, put, send, missing } = box.access(user.token, id);
  const first = { id, version: 1 };
  const statuses = async (calls) => [...new Set(await Promise.all(calls.map(statusOf)))];
  return [
    await statuses([
      ...[api.getNamespace, api.listMembers, api.listFiles, api.changes].map((route) =>
        call(route, { params }),
      ),
      call(api.listVersions, { params, query: { path: "file" } }),
      call(api.listBlocks, { params: first }),
      call(api.readLists, { params, body: { versions: [{ version: 1 }] } }),
      readBlocks(user.token, id, "secret").then((response) => response.ok || Promise.reject(response)),
      get("file"),
    ]),
    await statuses([
      put("new", "x"),
      send("x"),
      missing("secret"),
      call(api.commit, { params, body: { changes: [{ kind: "folder", path: "folder", base: 0 }] } }),
      call(api.restore, { params: first }),
      call(api.deleteFile, { params, query: { path: "other", base: 2 } }),
    ]),
    await statuses([
      share({ call, params }, await box.user(), "writer"),
      call(api.unshare, { params: { id, userId: "1" } }),
    ]),
  ].flat();
}

test("a stranger sees nothing, a reader cannot write, and only the owner shares", async () => {
  const [ada, bob] = [await box.owner(), await box.owner()];
  const { id } = ada.params;
  await ada.put("file", "secret");
  await ada.put("other", "x");
  expect(await attempts(bob, id)).toEqual([404, 404, 404]);
  await share(ada, bob, "reader");
  expect(await attempts(bob, id)).toEqual([200, 403, 403]);
  await share(ada, bob, "writer");
  expect(await attempts(bob, id)).toEqual([200, 200, 403]);
  expect((await bob.call(api.listMembers, { params: { id } })).items).toEqual([
    { userId: bob.id, handle: bob.handle, role: "writer" },
  ]);

  await bob.call(api.unshare, { params: { id, userId: bob.id } });
  expect(await attempts(bob, id)).toEqual([404, 404, 404]);
  expect(await statusOf(connect(box.first.url)(api.listFiles, { params: { id } }))).toBe(401);
});

test("knowing a hash tells nothing of another namespace, and gets nothing from it", async () => {
  const [ada, bob] = [await box.owner(), await box.owner()];
  await ada.put("file", "secret");
  expect(await bob.missing("secret")).toEqual([0]);
  expect(await (await readBlocks(bob.token, bob.params.id, "secret")).text()).toBe("");
  const changes = [{ kind: "file", path: "stolen", base: 0, blocks: piecesOf("secret") }];
  expect(await statusOf(bob.call(api.commit, { params: bob.params, body: { changes } }))).toBe(422);
  expect((await bob.put("file", "secret")).blocks).toMatchObject([{ isNew: true }]);
});

test("only the owner is told how much the owner stores", async () => {
  const [ada, bob] = [await box.owner(), await box.owner()];
  const { params } = ada;
  await ada.put("file", "secret");
  await share(ada, bob, "writer");
  const shownTo = async ({ call }) =>
    [await call(api.getNamespace, { params }), ...(await call(api.listNamespaces)).items]
      .filter(({ id }) => id === params.id)
      .map(({ usedBytes }) => usedBytes);
  expect(await shownTo(ada)).toEqual([6, 6]);
  expect(await shownTo(bob)).toEqual([undefined, undefined]);
  await box.db.$client.query("insert into drive.quotas values ($1, 10)", [ada.id]);
  await expect(box.access(bob.token, params.id).put("more", "too much")).rejects.toMatchObject({
    status: 507,
    message: "The owner's quota is full.",
  });
});

test("a user's namespaces are listed in pages, each name once", async () => {
  const [ada, bob] = [await box.owner(), await box.owner()];
  await Promise.all([1, 2, 3].map(() => ada.call(api.createNamespace, { body: { name: "work" } })));
  await share(bob, ada, "reader");
  const page = await ada.call(api.listNamespaces, { query: { limit: 2 } });
  const rest = await ada.call(api.listNamespaces, { query: { cursor: page.next } });
  expect([...page.items, ...rest.items].map(({ owner, name }) => `${owner.handle}/${name}`).sort()).toEqual(
    [`${ada.handle}/home`, `${ada.handle}/work`, `${bob.handle}/home`].sort(),
  );
});

test("a share is announced, and again only if the role changes", async () => {
  const eventLog = await openEventLog(box.env, log);
  afterTest(() => eventLog.close());
  const heard = [];
  const consumer = new Events(eventLog, box.db, log).consume(sharesTopic, "test", async (_, events) => {
    heard.push(...events);
  });
  afterTest(() => consumer.stop());

  const [ada, bob] = [await box.owner(), await box.owner()];
  for (const role of ["reader", "reader", "writer"]) await share(ada, bob, role);
  expect(await statusOf(share(ada, { handle: "nobody" }, "reader"))).toBe(404);
  expect(await statusOf(share(ada, ada, "reader"))).toBe(400);
  await box.first.catchUp();
  await consumer.catchUp();
  const about = {
    namespaceId: ada.params.id,
    name: "home",
    ownerId: ada.id,
    ownerHandle: ada.handle,
    userId: bob.id,
  };
  expect(heard.filter(({ data }) => data.ownerId === ada.id)).toMatchObject(
    ["reader", "writer"].map((role) => ({ key: bob.id, data: { ...about, role } })),
  );
});
