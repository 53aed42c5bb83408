// The devices on which a user is signed in.
import { api as accounts, SIGN_IN_PAGE } from "@casebook/accounts/api";
import { useLocation } from "wouter";
import { Action } from "../parts/form.tsx";
import { ago } from "../parts/formats.ts";
import { Heading } from "../parts/heading.tsx";
import { Paged } from "../parts/paged.tsx";
import { type Caller, useSelf } from "./calls.ts";
import { signOut, useSignedIn } from "./session.ts";
import { SignInFirst } from "./sign-in.tsx";

export function Devices() {
  const [signedIn, self, [, navigate]] = [useSignedIn(), useSelf(), useLocation()];
  return (
    <div className="narrow stack">
      <Heading title="Your devices" lead={signedIn && `Signed in as ${signedIn.own.user.handle}.`}>
        {signedIn && <Action run={() => signOut().then(() => navigate(SIGN_IN_PAGE))}>Sign out</Action>}
      </Heading>
      {signedIn ? (
        <div className="card">
          <DeviceList caller={self} />
        </div>
      ) : (
        <SignInFirst />
      )}
    </div>
  );
}

export const DeviceList = ({ caller }: { caller: Caller }) => (
  <Paged
    name={[caller.key, "devices"]}
    load={(query) => caller.call(accounts.listDevices, { query })}
    empty="No devices."
  >
    {({ id, name, signedInAt, current }, refresh) => (
      <li key={id} className="row">
        <span className="grow">
          {name} <small>{ago(signedInAt)}</small>
        </span>
        {current ? (
          <span className="badge">this device</span>
        ) : (
          <Action
            label={`Sign out ${name}`}
            run={() => caller.call(accounts.removeDevice, { params: { id } }).then(refresh)}
          >
            Sign out
          </Action>
        )}
      </li>
    )}
  </Paged>
);
