// Each lab and benchmark of a study: a chart for each thing measured, its claims, and the command that runs it.
import { slug } from "github-slugger";
import { useState } from "react";
import { Link } from "wouter";
import { api, type Experiment, type Figures, type Study } from "../../src/api.ts";
import { Card, Choice } from "../parts/card.tsx";
import { Bars } from "../parts/charts.tsx";
import { Command } from "../parts/command.tsx";
import { ago, amount } from "../parts/formats.ts";
import { Loaded } from "../parts/states.tsx";
import { anyone, useAnswer } from "../shell/calls.ts";
import "../styles/labs.css";

export default function Labs({ study: { name } }: { study: Study }) {
  const experiments = useAnswer(anyone, api.experiments, { params: { name } }, { refreshInterval: 5000 });
  return (
    <div className="stack">
      <Loaded answer={experiments}>
        {({ items }) =>
          items.map((experiment) => <Report key={experiment.name} study={name} {...experiment} />)
        }
      </Loaded>
    </div>
  );
}

function Report({ study, name, command, heading, recorded, own }: Experiment & { study: string }) {
  const [which, setWhich] = useState<"Your run" | "Recorded">("Your run");
  const isOwn = own && which === "Your run";
  const figures = isOwn ? own : recorded;
  const hint = (
    <>
      {command === "lab" ? "Lab" : "Against peers"}:{" "}
      <Link href={`/studies/${study}/read#${slug(heading)}`}>{heading}</Link>
    </>
  );
  return (
    <Card title={name} hint={hint}>
      <div className="row">
        {own && (
          <Choice
            label="Which figures"
            options={["Your run", "Recorded"]}
            value={which}
            onChange={setWhich}
          />
        )}
        <small>
          {isOwn
            ? `You ran it ${ago(own.at)}${own.quick ? ", with --quick: small inputs, whose timings say little" : ""}.`
            : `These are the recorded figures.${own ? "" : " Run the command to see your own."}`}
        </small>
      </div>
      {figures ? <Results {...figures} /> : <p className="empty">Nothing is recorded yet.</p>}
      <Command text={`npm run casebook -- ${command} ${name}`} />
    </Card>
  );
}

function Results({ arms, claims, method }: Figures) {
  const metrics = [...new Set(arms.flatMap((arm) => Object.keys(arm.metrics)))];
  return (
    <>
      <div className="charts">
        {metrics.map((metric) => (
          <Bars
            key={metric}
            title={metric}
            bars={arms.flatMap(({ name, metrics }, colour) => {
              const value = metrics[metric];
              return value === undefined ? [] : { name, value, colour };
            })}
          />
        ))}
      </div>
      <ul className="claims">
        {claims.map(({ text, value, target, holds }) => (
          <li key={text}>
            <span className={`badge ${holds ? "ok" : "bad"}`}>{holds ? "Holds" : "Missed"}</span>
            <span>
              {text}: <strong>{amount(value)}</strong> <small>target {amount(target)}</small>
            </span>
          </li>
        ))}
      </ul>
      <small>{method}</small>
    </>
  );
}
