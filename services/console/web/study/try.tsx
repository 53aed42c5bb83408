// The frame of a Try tab: who is acting, the study's app, and the inspector beside it. A study's app is the
// default export of `try/<study>.tsx`.
import { type ComponentType, lazy, Suspense, useLayoutEffect, useMemo } from "react";
import type { Study } from "../../src/api.ts";
import { useTask } from "../parts/form.tsx";
import { Loading, NotRunning } from "../parts/states.tsx";
import { type Actor, actorOf, useRunning } from "../shell/calls.ts";
import { actAs, DEMO_USERS, useSignedIn } from "../shell/session.ts";
import { SignInFirst } from "../shell/sign-in.tsx";
import { clearExchanges } from "./exchanges.ts";
import { Inspector } from "./inspector.tsx";
import "../styles/try.css";

export interface TryProps {
  actor: Actor;
  /** Whether the person who is signed in may act as demo users. */
  operator: boolean;
}

const files = import.meta.glob<{ default: ComponentType<TryProps> }>("../try/*.tsx");
const APPS = new Map(Object.entries(files).map(([path, load]) => [path, lazy(load)]));

export default function Try({ study }: { study: Study }) {
  const [signedIn, running] = [useSignedIn(), useRunning()];
  const session = signedIn?.acting ?? signedIn?.own;
  const actor = useMemo(() => session && actorOf(session), [session]);
  const switching = useTask();
  // One user's requests are not shown to the next. A layout effect, as the next app asks before any other runs.
  useLayoutEffect(() => (session?.token ? clearExchanges : undefined), [session?.token]);

  const App = APPS.get(`../try/${study.name}.tsx`);
  if (!App) throw new Error(`There is no web/try/${study.name}.tsx.`);
  if (!signedIn || !actor) return <SignInFirst />;
  if (!running) return <Loading />;
  if (study.service && !running.includes(study.service)) return <NotRunning service={study.service} />;
  return (
    <div className="try">
      {signedIn.operator && (
        <div className="acting row">
          <label className="row">
            Acting as
            <select
              value={actor.user.handle}
              onChange={({ target: { value } }) => switching.start(() => actAs(value))}
            >
              {[signedIn.own.user.handle, ...DEMO_USERS].map((handle) => (
                <option key={handle}>{handle}</option>
              ))}
            </select>
          </label>
          {switching.failure}
        </div>
      )}
      <div className="app stack">
        <Suspense fallback={<Loading />}>
          <App key={actor.token} actor={actor} operator={signedIn.operator} />
        </Suspense>
      </div>
      <Inspector />
    </div>
  );
}
