// How the pages call the services: with the same typed client as everything else, through the gateway.
import type { Session } from "@casebook/accounts/api";
import { api as gateway } from "@casebook/gateway/api";
import { type Client, connect, type Route } from "@casebook/platform/api";
import { useMemo } from "react";
import useSWR, { type SWRConfiguration } from "swr";
import type { z } from "zod";
import { api } from "../../src/api.ts";
import { noteExchange } from "../study/exchanges.ts";
import { forget, useSignedIn } from "./session.ts";

export interface Caller {
  /** Tells one caller's cached answers from another's. */
  key: string;
  call: Client;
  /** For a body that is not JSON. */
  send(url: URL, init?: RequestInit): Promise<Response>;
}

/** `shown` calls appear in the inspector. Polling is not, or it would bury what the reader just did. */
function callerOf(session: Session | undefined, shown: boolean): Caller {
  async function send(url: URL, init: RequestInit = {}) {
    const headers = new Headers(init.headers);
    if (session) headers.set("authorization", `Bearer ${session.token}`);
    const began = performance.now();
    const response = await fetch(url, { ...init, headers });
    if (shown) noteExchange({ url, ...init }, session?.user.handle, response, began);
    if (session && response.status === 401) forget(session.token);
    return response;
  }
  return { key: `${shown} ${session?.token}`, send, call: connect(location.origin, undefined, send) };
}

export const anyone = callerOf(undefined, false);

export type Actor = Session & Caller & { quietly: Caller };

export const actorOf = (session: Session): Actor => ({
  ...session,
  ...callerOf(session, true),
  quietly: callerOf(session, false),
});

/** The person who is signed in, whomever they are acting as. */
export function useSelf(): Caller {
  const own = useSignedIn()?.own;
  return useMemo(() => callerOf(own, false), [own]);
}

interface Input<R extends Route> {
  params?: z.input<R["params"]>;
  query?: z.input<R["query"]>;
}

/** The answer of a route, kept up to date. With a null input it is not asked. */
export const useAnswer = <R extends Route>(
  { key, call }: Caller,
  route: R,
  input: Input<R> | null = {},
  options?: SWRConfiguration,
) =>
  useSWR<z.output<R["response"]>, Error>(
    input && [key, route.path, input],
    () => call(route, input ?? {}),
    options,
  );

export const LIVE = { refreshInterval: 1000 };

/** Each call waits for the next reading, so the next is made at once. */
export const useMap = (isOperator: boolean, options?: SWRConfiguration) =>
  useAnswer(useSelf(), api.map, isOperator ? { query: { wait: "true" } } : null, {
    refreshInterval: 50,
    ...options,
  });

export const useStudies = () => useAnswer(anyone, api.studies);

/** The names of the services that the gateway can reach, once they are known. */
export function useRunning(): string[] | undefined {
  const { data } = useAnswer(anyone, gateway.services, {}, { refreshInterval: 3000 });
  return data && Object.keys(data.services);
}
