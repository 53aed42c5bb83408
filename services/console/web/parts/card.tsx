// The boxes that pages are made of.
import { type ReactNode, useId } from "react";

export function Card({ title, hint, children }: { title: string; hint?: ReactNode; children: ReactNode }) {
  const id = useId();
  return (
    <section className="card stack" aria-labelledby={id}>
      <div>
        <h2 id={id}>{title}</h2>
        {hint && <p className="muted">{hint}</p>}
      </div>
      {children}
    </section>
  );
}

/** A few figures, each under its name. */
export const Stats = ({
  of,
  alarming = [],
}: {
  of: Record<string, string>;
  alarming?: (string | false)[];
}) => (
  <dl className="stats">
    {Object.entries(of).map(([name, value]) => (
      <div key={name} className={alarming.includes(name) ? "bad" : undefined}>
        <dt>{name}</dt>
        <dd>{value}</dd>
      </div>
    ))}
  </dl>
);

/** One of a few, as a row of buttons. */
export function Choice<Value extends string>(props: {
  label: string;
  options: readonly Value[];
  value: Value;
  onChange(value: NoInfer<Value>): void;
}) {
  return (
    <fieldset className="choice" aria-label={props.label}>
      {props.options.map((option) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === props.value}
          onClick={() => props.onChange(option)}
        >
          {option}
        </button>
      ))}
    </fieldset>
  );
}
