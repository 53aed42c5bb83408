import { once } from "node:events";
import { Agent, createServer, get } from "node:http";
import { connect } from "node:net";
import { expect, test } from "vitest";
import { afterTest } from "../testing/index.ts";
import { inTurns, listen } from "./http.ts";

test("clients that connect together are let in together, however busy the server is with another", async () => {
  const crowd = [];
  let [accepted, turns] = [0, 0];
  const server = createServer(
    inTurns((_req, res) => {
      if (crowd.length === 0) {
        for (let i = 0; i < 50; i++) crowd.push(connect(port, "127.0.0.1"));
      } else if (accepted <= crowd.length) turns++;
      res.end();
    }),
  ).on("connection", () => accepted++);
  const port = await listen(server, "127.0.0.1", 0);
  afterTest(() => server.close().closeAllConnections());

  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  do await once((await once(get({ host: "127.0.0.1", port, agent }), "response"))[0].resume(), "end");
  while (accepted <= crowd.length);
  expect(turns).toBeLessThan(5);
});
