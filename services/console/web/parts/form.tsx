// Forms and buttons that call a service. Each runs once at a time, shows its own error, and keeps what was typed
// unless it succeeds.
import { type ComponentProps, type ReactNode, type SubmitEvent, useState } from "react";
import { Failure } from "./states.tsx";

export function useTask() {
  const [{ busy, error }, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  async function start(task: () => Promise<unknown>) {
    if (busy) return;
    setState({ busy: true });
    await task().then(
      () => setState({ busy: false }),
      (error) => setState({ busy: false, error }),
    );
  }
  return { busy, start, failure: error ? <Failure error={error} /> : null };
}

interface ActionProps {
  run(): Promise<unknown>;
  /** For a screen reader, where the text alone does not say which one. */
  label?: string;
  className?: string;
  pressed?: boolean;
  children: ReactNode;
}

/** It is never `disabled`, which would take the keyboard's focus away. */
export function Action({ run, label, className, pressed, children }: ActionProps) {
  const { busy, start, failure } = useTask();
  return (
    <>
      <button
        type="button"
        className={className}
        aria-label={label}
        aria-pressed={pressed}
        aria-busy={busy}
        onClick={() => start(run)}
      >
        {children}
      </button>
      {failure}
    </>
  );
}

interface FormProps {
  button: string;
  /** Gets the fields that are not empty. */
  onSubmit(fields: Record<string, string>): Promise<unknown>;
  stacked?: boolean;
  children: ReactNode;
}

const fieldsOf = (form: HTMLFormElement): Record<string, string> =>
  Object.fromEntries(
    [...new FormData(form)].flatMap(([name, value]) => (value ? [[name, String(value)]] : [])),
  );

export function Form({ button, onSubmit, stacked, children }: FormProps) {
  const { busy, start, failure } = useTask();
  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = event.currentTarget;
    const fields = fieldsOf(form);
    void start(async () => {
      await onSubmit(fields);
      // What has been typed since is the next message.
      if (JSON.stringify(fieldsOf(form)) === JSON.stringify(fields)) form.reset();
    });
  }
  return (
    <form className={stacked ? "stack" : "row fields"} onSubmit={submit}>
      {children}
      <button type="submit" className="primary" aria-busy={busy}>
        {button}
      </button>
      {failure}
    </form>
  );
}

export const Field = ({ label, ...input }: { label: string } & ComponentProps<"input">) => (
  <label className="field">
    <span>{label}</span>
    <input required autoComplete="off" {...input} />
  </label>
);
