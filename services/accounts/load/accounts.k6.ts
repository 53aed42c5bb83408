// People try handles, and now and then one signs up and at once signs in again. One address may sign up only every
// other second, so that part keeps its own pace, whatever the rate.
import { arrivals, call, judge, note, outcomeOf, prepared } from "@casebook/platform/k6";
import type { Newcomer } from "./ledger.ts";

const usual = arrivals({ check: 0.7, whoAmI: 0.3 });
const join = {
  exec: "joinUs",
  executor: "constant-arrival-rate",
  rate: 1,
  timeUnit: "3s",
  preAllocatedVUs: 5,
};
export const options = {
  ...usual,
  scenarios: { ...usual.scenarios, join: { ...join, duration: `${__ENV.SECONDS}s` } },
};

const taken = prepared<string>("taken");
/** An operator's checks are not limited. */
const [operator] = prepared<string>("operator");
const newHandle = () => `load-${Date.now().toString(36)}-${Math.random().toString(36).slice(2)}`;

export function check() {
  const isTaken = Math.random() < 0.1;
  const handle = isTaken ? taken[Math.floor(Math.random() * taken.length)] : newHandle();
  const response = call("GET", `/api/accounts/availability?handle=${handle}`, undefined, operator);
  judge(response, response.status === 200 && response.json("available") === !isTaken);
}

export function whoAmI() {
  const response = call("GET", "/api/accounts/me");
  judge(response, response.status === 200);
}

export function joinUs() {
  const body = { handle: newHandle(), password: `${Math.random()}${Math.random()}` };
  const signUp = call("POST", "/api/accounts/users", body);
  const signIn = judge(signUp, signUp.status === 201)
    ? call("POST", "/api/accounts/tokens", body)
    : undefined;
  if (signIn) judge(signIn, signIn.status === 201);
  note({
    handle: body.handle,
    signUp: outcomeOf(signUp),
    signIn: signIn && outcomeOf(signIn),
  } satisfies Newcomer);
}
