// Sign in, sign up, or arrive by the link that `npm start` printed.
import { api as accounts, SIGN_IN_PAGE } from "@casebook/accounts/api";
import { useEffect, useState } from "react";
import { Link, useLocation } from "wouter";
import { Command } from "../parts/command.tsx";
import { Field, Form } from "../parts/form.tsx";
import { Heading } from "../parts/heading.tsx";
import { Failure, Loading, Notice } from "../parts/states.tsx";
import { anyone } from "./calls.ts";
import { signIn, useSignedIn } from "./session.ts";

export function SignIn() {
  const [, navigate] = useLocation();
  const [code] = useState(location.hash.slice(1));
  const [refusal, setRefusal] = useState<unknown>();
  const [isNew, setNew] = useState(false);
  const isOperator = useSignedIn()?.operator;

  useEffect(() => {
    if (!code) return;
    history.replaceState(null, "", SIGN_IN_PAGE);
    anyone.call(accounts.useSignInLink, { params: { code } }).then((session) => {
      signIn(session, true);
      navigate("/", { replace: true });
    }, setRefusal);
  }, [code, navigate]);

  // A second click on the same link, in the browser that used it, is no error.
  useEffect(() => {
    if (refusal && isOperator) navigate("/", { replace: true });
  }, [refusal, isOperator, navigate]);

  async function submit({ handle = "", password = "", device }: Record<string, string>) {
    signIn(
      await anyone.call(isNew ? accounts.signUp : accounts.signIn, { body: { handle, password, device } }),
    );
    navigate(typeof history.state === "string" ? history.state : "/");
  }

  if (code && !refusal) return <Loading />;
  return (
    <div className="narrow stack">
      <Heading title={isNew ? "Sign up" : "Sign in"} />
      {refusal ? <Failure error={refusal} /> : null}
      <div className="card stack">
        <Form button={isNew ? "Sign up" : "Sign in"} onSubmit={submit} stacked>
          <Field label="Handle" name="handle" autoComplete="username" autoCapitalize="none" />
          <Field
            label="Password"
            name="password"
            type="password"
            autoComplete={isNew ? "new-password" : "current-password"}
          />
          <Field label="Name of this device" name="device" defaultValue="Browser" />
        </Form>
        <button type="button" className="link" onClick={() => setNew(!isNew)}>
          {isNew ? "I have an account" : "Create an account"}
        </button>
      </div>
      <p className="muted">
        The operator has no password. This prints a new link that signs in as them, once:
      </p>
      <Command text="npm start" />
    </div>
  );
}

export const SignInFirst = () => (
  <Notice title="Sign in first">
    <p>This page calls the real services, as you. The case studies and their labs are open to all.</p>
    <Link className="button primary" href={SIGN_IN_PAGE} state={location.pathname}>
      Sign in or sign up
    </Link>
  </Notice>
);
