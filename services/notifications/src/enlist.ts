// Gives a user an address in a sandbox, the way that a person would: add it, wait for the code, and type it in.
import type { Client } from "@casebook/platform/api";
import { until } from "@casebook/platform/flow";
import { api, type Channel, type Contact } from "./api.ts";

/** Push needs no `address`, as the sandbox makes one. */
export async function enlist(call: Client, channel: Channel, address = ""): Promise<Contact> {
  const known = (await call(api.listContacts)).items.find(
    (contact) => contact.verified && contact.channel === channel && (!address || contact.address === address),
  );
  if (known) return known;
  if (channel === "push")
    return call(api.addContact, { body: { channel, subscription: await call(api.newDevice) } });

  const received = async () => (await call(api.sandbox)).items;
  const before = new Set((await received()).map(({ id }) => id));
  const contact = await call(api.addContact, { body: { channel, address } });
  const code = await until(`the code for ${address}`, async () => {
    const fresh = (await received()).find((item) => item.address === contact.address && !before.has(item.id));
    return /\d{6}/.exec(fresh?.text ?? "")?.[0];
  });
  await call(api.verifyContact, { params: { id: contact.id }, body: { code } });
  return { ...contact, verified: true };
}
