// Who is signed in, and as whom they are acting. A demo user is acted by a real token of theirs, which only an
// operator can have issued: the pages hide what others may not do, and the services refuse it.
import { api as accounts, type Session } from "@casebook/accounts/api";
import { connect } from "@casebook/platform/api";
import { z } from "zod";
import { savedStore } from "../parts/store.ts";

export const DEMO_USERS = [
  "alice",
  "bob",
  "carol",
  "dave",
  "erin",
  "frank",
  "grace",
  "heidi",
  "ivan",
  "judy",
];

const session = accounts.signIn.response;
const saved = savedStore(
  "casebook.session",
  z.object({
    own: session,
    operator: z.boolean(),
    acting: session.optional(),
    /** By handle and device, so that each visit does not sign in a new one. */
    borrowed: z.record(z.string(), session),
  }),
);

export const useSignedIn = saved.useValue;

export const signIn = (own: Session, operator = false) => saved.set({ own, operator, borrowed: {} });

/** Ends the borrowed tokens too. If it fails, the person is still signed in, and is told. */
export async function signOut(): Promise<void> {
  const { own, borrowed = {} } = saved.get() ?? {};
  for (const { token } of [...Object.values(borrowed), ...(own ? [own] : [])]) {
    await connect(
      location.origin,
      token,
    )(accounts.signOut).catch((error) => {
      if (error.status !== 401) throw error;
    });
  }
  saved.set(undefined);
}

/** Drops a token that a service has refused. */
export function forget(token: string): void {
  const state = saved.get();
  if (!state) return;
  const borrowed = Object.entries(state.borrowed).filter(([, other]) => other.token !== token);
  const acting = state.acting?.token === token ? undefined : state.acting;
  saved.set(
    state.own.token === token ? undefined : { ...state, acting, borrowed: Object.fromEntries(borrowed) },
  );
}

export async function borrow(handle: string, device = "console"): Promise<Session> {
  const key = `${handle}/${device}`;
  const known = saved.get()?.borrowed[key];
  if (known) return known;
  const call = connect(location.origin, saved.get()?.own.token);
  const issued = await call(accounts.issueToken, { body: { handle, device } });
  const state = saved.get();
  if (state) saved.set({ ...state, borrowed: { ...state.borrowed, [key]: issued } });
  return issued;
}

export async function actAs(handle: string): Promise<void> {
  const acting = handle === saved.get()?.own.user.handle ? undefined : await borrow(handle);
  const state = saved.get();
  if (state) saved.set({ ...state, acting });
}
