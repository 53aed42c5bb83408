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

/** A token that has already ended is refused with 401, or with 404 in the second before that is known everywhere. */
const end = ({ token }: Session) =>
  connect(
    location.origin,
    token,
  )(accounts.signOut).catch((error) => {
    if (error.status !== 401 && error.status !== 404) throw error;
  });

/** For tokens that this browser lets go of, when there is no one to tell of a failure. */
const abandon = (sessions: Session[]) => void Promise.allSettled(sessions.map(end));

const borrowed = () => Object.values(saved.get()?.borrowed ?? {});

/** Whoever was signed in before is signed out. */
export function signIn(own: Session, operator = false): void {
  const before = saved.get();
  if (before) abandon([before.own, ...borrowed()]);
  saved.set({ own, operator, borrowed: {} });
}

/** Their own token ends first, so that no more can be borrowed. If it fails, they are told, and can try again. */
export async function signOut(): Promise<void> {
  const own = saved.get()?.own;
  if (own) await end(own);
  for (let [next] = borrowed(); next; [next] = borrowed()) {
    await end(next);
    forget(next.token);
  }
  saved.set(undefined);
}

/** Drops a token that no longer works. If it is the person's own, what they borrowed ends with it. */
export function forget(token: string): void {
  const state = saved.get();
  if (!state) return;
  if (state.own.token === token) {
    abandon(borrowed());
    saved.set(undefined);
    return;
  }
  const kept = Object.entries(state.borrowed).filter(([, other]) => other.token !== token);
  const acting = state.acting?.token === token ? undefined : state.acting;
  saved.set({ ...state, acting, borrowed: Object.fromEntries(kept) });
}

export async function borrow(handle: string, device = "console"): Promise<Session> {
  const key = `${handle}/${device}`;
  const before = saved.get();
  if (before?.borrowed[key]) return before.borrowed[key];
  const call = connect(location.origin, before?.own.token);
  const issued = await call(accounts.issueToken, { body: { handle, device } }).catch((error) => {
    if (before && error.status === 401) forget(before.own.token);
    throw error;
  });

  // Meanwhile someone else may have signed in, or another call may have borrowed the same.
  const state = saved.get();
  if (!state || state.own.token !== before?.own.token) {
    abandon([issued]);
    throw new Error("The operator has signed out.");
  }
  if (state.borrowed[key]) {
    abandon([issued]);
    return state.borrowed[key];
  }
  saved.set({ ...state, borrowed: { ...state.borrowed, [key]: issued } });
  return issued;
}

export async function actAs(handle: string): Promise<void> {
  const acting = handle === saved.get()?.own.user.handle ? undefined : await borrow(handle);
  const state = saved.get();
  if (state) saved.set({ ...state, acting });
}
