// The gateway's memory when every request is from a client that it has never seen.
import { atMost, type Experiment } from "@casebook/platform/lab";
import { freePort } from "@casebook/platform/servers";
import { watchMemory } from "../processes.ts";
import { CONNECTIONS, findWrk } from "../wrk.ts";
import { gatewayRig } from "./casebook.ts";

const SCRIPT = new URL("clients.lua", import.meta.url);
const ROUNDS = 3;

export const clients: Experiment = async (setup) => {
  const [total, seconds] = setup.quick ? [300, 1] : [1_000_000, 3];
  const wrk = await findWrk(setup);
  const rig = await gatewayRig(setup);
  const peaks: Record<string, () => number> = {};

  async function arm(name: string, settings: NodeJS.ProcessEnv) {
    // Two-tier, because that mode keeps the most in the gateway. An hour's window lets nothing expire.
    const rule = { per: "address", limit: 10, window: "1h", mode: "two-tier" };
    const { url, child } = await rig.startGateway(rule, { GATEWAY_TRUSTED_PROXIES: "loopback", ...settings });
    const peakMb = watchMemory(setup, child);
    peaks[name] = peakMb;
    let [seen, used, round] = [0, 0, 0];
    return async () => {
      const rates: number[] = [];
      for (round++; rates.length === 0 || seen < (round * total) / ROUNDS; ) {
        const { requests, perSecond } = await wrk(url, SCRIPT, [String(used)], seconds);
        seen += requests;
        used += requests + 2 * CONNECTIONS;
        rates.push(perSecond);
      }
      return { "requests/s": rates.reduce((sum, rate) => sum + rate) / rates.length };
    };
  }

  const down = { REDIS_URL: `redis://127.0.0.1:${await freePort()}` };
  return {
    method: `${total.toLocaleString("en-US")} addresses or a few more, with one request each, a third of them in each round. The limit is by address, and two-tier.`,
    arms: {
      "with Redis": await arm("with Redis", {}),
      ...(!setup.quick && { "with Redis down": await arm("with Redis down", down) }),
    },
    claims: () =>
      Object.entries(peaks).map(([name, peakMb]) =>
        atMost("timing", `Peak resident memory in MB, ${name}`, peakMb(), 200),
      ),
  };
};
