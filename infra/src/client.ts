// The running stack, as the commands that use it see it: where it is, and what its operator can do.
import { api as accounts, MAX_USERS_AT_ONCE, OPERATOR_HANDLE, type User } from "@casebook/accounts/api";
import { type Client, connect } from "@casebook/platform/api";
import { openDb } from "@casebook/platform/db";
import { Fixable, until } from "@casebook/platform/flow";
import { operatorToken } from "@casebook/platform/identity";
import type { Access } from "@casebook/platform/lab";
import { catchUpRoute, httpOrigin, Instances, readSettings, serverUrls } from "@casebook/platform/service";
import { z } from "zod";
import type { Home } from "./home.ts";
import { askLauncher, type Stack } from "./launcher/control.ts";
import { STUDIES } from "./studies.ts";

/** A stack with no launcher, as under Docker Compose, is described by the environment. */
const described = serverUrls
  .required()
  .extend({ CASEBOOK_URL: httpOrigin, CASEBOOK_SECRET: z.string("must be set") });

export async function findStack(home: Home): Promise<Stack> {
  if (process.env.CASEBOOK_URL) return describedStack();
  const launcher = await askLauncher(home);
  if (!launcher) throw new Fixable('Casebook is not running: start it with "npm start".');
  if (!launcher.stack) throw new Fixable("Casebook is starting or stopping: try again in a moment.");
  return launcher.stack;
}

async function describedStack(): Promise<Stack> {
  const env = readSettings(described, process.env);
  const db = openDb(env.DATABASE_URL);
  const instances = new Instances(db);
  await instances.refresh().finally(() => db.$client.end());
  return {
    secret: env.CASEBOOK_SECRET,
    eventLog: process.env,
    status: {
      url: env.CASEBOOK_URL,
      events: "kafka",
      backing: { postgres: env.DATABASE_URL, redis: env.REDIS_URL, kafka: env.KAFKA_BROKERS },
      services: instances.alive.map(({ service, url, pid }) => ({ name: service, url, pid, ready: true })),
      servers: [],
    },
  };
}

export async function answers(url: string): Promise<boolean> {
  const response = await fetch(url, { method: "HEAD", signal: AbortSignal.timeout(2000) }).catch(
    () => undefined,
  );
  return response?.ok ?? false;
}

/** The gateway learns of an instance up to a second after it is ready. */
export async function untilRouted({ status }: Stack): Promise<void> {
  for (const { name } of status.services) {
    await until(`the gateway to find ${name}`, () => answers(`${status.url}/api/${name}/openapi.json`));
  }
}

const asOperator = async ({ status, secret }: Stack) => connect(status.url, await operatorToken(secret));

/** Signs in as any user, who is created if need be. `bearer` replaces the local operator's authority. */
export async function signIn(stack: Stack, handle: string, { operator = false, bearer = "" } = {}) {
  const call = bearer ? connect(stack.status.url, bearer) : await asOperator(stack);
  return call(accounts.issueToken, { body: { handle, operator, device: "casebook command" } });
}

export async function accessTo(stack: Stack): Promise<Access> {
  const { url } = stack.status;
  const token =
    process.env.CASEBOOK_TOKEN || (await signIn(stack, OPERATOR_HANDLE, { operator: true })).token;
  const call = connect(url, token);
  return {
    url,
    token,
    call,
    signIn: (handle) => signIn(stack, handle, { bearer: token }),
    async users(handles) {
      const users: User[] = [];
      for (let from = 0; from < handles.length; from += MAX_USERS_AT_ONCE) {
        const body = { handles: handles.slice(from, from + MAX_USERS_AT_ONCE) };
        users.push(...(await call(accounts.createUsers, { body })).items);
      }
      return users;
    },
  };
}

export async function signInLink(stack: Stack): Promise<string> {
  const call = await asOperator(stack);
  return stack.status.url + (await call(accounts.createSignInLink)).path;
}

/** Twice round, because what one instance flushes may be consumed by one that has already been asked. */
export async function catchUp(instances: { url: string }[], secret: string): Promise<void> {
  for (const { url } of [...instances, ...instances]) {
    // The instance, or a server behind it, may be restarting.
    const caughtUp = async () =>
      connect(
        url,
        await operatorToken(secret),
      )(catchUpRoute).then(
        () => true,
        () => false,
      );
    await until(`${url} to catch up`, caughtUp, 120_000).catch((error) => {
      throw new Fixable(`${error.message} See "casebook logs".`);
    });
  }
}

/** Makes the demo data of each running study, once for a data directory, or `again`. */
export async function seed(
  stack: Stack,
  home: Home,
  progress: (message: string) => void,
  again = false,
): Promise<void> {
  const { url } = stack.status;
  const tokens = new Map<string, string>();
  async function session(handle: string) {
    const operator = handle === OPERATOR_HANDLE;
    const token = tokens.get(handle) ?? (await signIn(stack, handle, { operator })).token;
    tokens.set(handle, token);
    return { url, token };
  }
  const as = async (handle: string): Promise<Client> => connect(url, (await session(handle)).token);
  for (const [name, study] of Object.entries(STUDIES)) {
    const others = home.state.seeded.filter((other) => other !== name);
    const isDue = again || others.length === home.state.seeded.length;
    if (!isDue || !stack.status.services.some((service) => service.name === study.service)) continue;
    const { seed } = await study.parts();
    if (seed) progress(`Making demo data for ${name}`);
    await seed?.(as, session);
    home.remember({ seeded: [...others, name] });
  }
}
