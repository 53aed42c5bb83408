import { expect, test, vi } from "vitest";
import { sandbox } from "../testing/index.ts";
import { enrol, Users } from "./users.ts";

const { db } = await sandbox();
const ada = { id: "9007199254740993", handle: "Ada" };
const lin = { id: "2", handle: "lin" };

test("concurrent lookups share a query, found users are kept, and a new user is found at once", async () => {
  await enrol(db, [ada]);
  const users = new Users(db);
  const queries = vi.spyOn(db, "execute");
  const [first, second] = await Promise.all([users.byId([ada.id, "2"]), users.byId(["3", ada.id])]);
  expect([[...first.values()], [...second.values()]]).toEqual([[ada], [ada]]);
  await users.byId([ada.id]);
  expect(queries).toHaveBeenCalledTimes(1);

  await enrol(db, [lin]);
  expect((await users.byId(["2"])).get("2")).toEqual(lin);
  expect([...(await users.byHandle(["aDA", "nobody"]))]).toEqual([["aDA", ada]]);
});
