// The service processes of a stack: which there are, on which ports, and with which settings.
import { existsSync } from "node:fs";
import { Fixable } from "@casebook/platform/flow";
import { Child, freePort, isFree } from "@casebook/platform/servers";
import { originOf } from "@casebook/platform/service";
import { SERVE, SERVE_ENV } from "../bundle.ts";
import { answers } from "../client.ts";
import type { Home } from "../home.ts";
import { CORE_SERVICES, choose, FEWEST_INSTANCES, SERVICES } from "../studies.ts";

export interface Member {
  service: string;
  url: string;
  child: Child;
}

/** The names of several processes of one kind: `chat`, `chat-2`, and so on. */
export const numbered = (kind: string, count: number) =>
  Array.from({ length: count }, (_, i) => (i === 0 ? kind : `${kind}-${i + 1}`));

/** How many instances of each service to run. */
export function headcount(
  home: Home,
  asked: string[],
  scale: Record<string, number>,
  usual: number,
): Map<string, number> {
  const names = [
    ...CORE_SERVICES,
    ...(asked.length > 0 ? asked : Object.keys(SERVICES)),
    ...Object.keys(scale),
  ];
  for (const name of names) choose("service", name, SERVICES);
  const counts = new Map(
    names.map((name) => [name, scale[name] ?? Math.max(usual, FEWEST_INSTANCES[name] ?? 1)]),
  );
  for (const [name, count] of counts) {
    const fewest = FEWEST_INSTANCES[name] ?? 1;
    if (count < fewest) throw new Fixable(`${name} needs at least ${fewest} instances.`);
  }
  // A node that has run before may be in the ring, and hold keys.
  for (let nodes = counts.get("kv"); nodes && !scale.kv && existsSync(home.path("kv", `kv-${++nodes}`)); )
    counts.set("kv", nodes);
  return counts;
}

interface PublicPorts {
  gateway: number;
  short: number;
}

/** The two ports that others know never move by themselves, so a taken one is an error. */
export async function requireFree(gateway: number, short: number | undefined): Promise<void> {
  if (!(await isFree(gateway))) {
    throw new Fixable(
      `Port ${gateway} is taken: stop the program that holds it, or set CASEBOOK_PORT to another.`,
    );
  }
  if (short && (short === gateway || !(await isFree(short)))) {
    throw new Fixable(
      `Port ${short}, which short URLs point to, is taken: stop the program that holds it, or move them with CASEBOOK_SHORT_PORT.`,
    );
  }
}

export async function publicPorts(
  home: Home,
  gateway: number,
  askedShort: number | undefined,
): Promise<PublicPorts> {
  const { ports } = home.state;
  const short = askedShort ?? ports.short ?? (await freePort([gateway, ...Object.values(ports)]));
  await requireFree(gateway, short);
  home.remember({ ports: { ...ports, gateway, short } });
  return { gateway, short };
}

export async function planFleet(
  home: Home,
  counts: Map<string, number>,
  ports: PublicPorts,
  env: NodeJS.ProcessEnv,
) {
  const holder = counts.get("shortener") === 1 ? "shortener" : "gateway";
  const host = env.CASEBOOK_LISTEN_HOST || "127.0.0.1";
  const members: Member[] = [];
  for (const [service, count] of counts) {
    for (const name of numbered(service, count)) {
      const port = name === "gateway" ? ports.gateway : await home.port(name);
      const url = originOf(host, port, "127.0.0.1");
      const shortPort = name === holder ? String(ports.short) : "";
      const child = new Child({
        name,
        command: [process.execPath, home.path("bundle", SERVE), service],
        logFile: home.logFile(name),
        env: {
          ...SERVE_ENV,
          ...env,
          CASEBOOK_LISTEN_HOST: host,
          CASEBOOK_ADVERTISE_PORT: "",
          CASEBOOK_LISTEN_PORT: String(port),
          SHORTENER_ORIGIN:
            env.SHORTENER_ORIGIN || originOf(env.CASEBOOK_ADVERTISE_HOST || host, ports.short, "127.0.0.1"),
          NOTIFICATIONS_ORIGIN:
            env.NOTIFICATIONS_ORIGIN ||
            originOf(env.CASEBOOK_ADVERTISE_HOST || host, ports.gateway, "127.0.0.1"),
          SHORTENER_PORT: shortPort,
          GATEWAY_SHORT_PORT: shortPort,
          KV_DIRECTORY: home.path("kv"),
          KV_NODE: name,
          GATEWAY_ACCESS_LOG: env.GATEWAY_ACCESS_LOG || home.logFile("access"),
        },
        isReady: () => answers(`${url}/readyz`),
      });
      members.push({ service, url, child });
    }
  }
  return members;
}
