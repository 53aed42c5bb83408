// Stand-ins for services, for the gateway's tests.
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { Db } from "@casebook/platform/db";
import { until } from "@casebook/platform/flow";
import { freePort } from "@casebook/platform/servers";
import { Instances } from "@casebook/platform/service";
import { afterTest, log } from "@casebook/platform/testing";

async function standIn(listener: RequestListener) {
  const [server, port] = [createServer(listener), await freePort()];
  const reopen = () => once(server.listen(port, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  await reopen();
  afterTest(close);
  return { server, close, reopen, url: `http://127.0.0.1:${port}` };
}

/** Returns the way to start instances of a service, and wait until the gateways know them all. */
export const standIns =
  (db: Db, ...gateways: string[]) =>
  async (service: string, ...listeners: RequestListener[]) => {
    const servers = [];
    for (const listener of listeners) servers.push(await standIn(listener));
    const marker = { service: `${service}done`, url: `marker:${service}` };
    for (const instance of [...servers.map(({ url }) => ({ service, url })), marker])
      afterTest((await new Instances(db).join({ ...instance, pid: 1 }, log)).stop);
    for (const gateway of gateways) {
      const isListed = async () => (await (await fetch(gateway)).text()).includes(marker.service);
      await until("the gateway to see them", isListed);
    }
    return servers;
  };
