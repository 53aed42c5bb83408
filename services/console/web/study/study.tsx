// A study's page and its three tabs.
import { lazy, Suspense } from "react";
import { Link } from "wouter";
import { Heading } from "../parts/heading.tsx";
import { Loaded, Loading, NotFound } from "../parts/states.tsx";
import { useStudies } from "../shell/calls.ts";

const TABS = {
  try: lazy(() => import("./try.tsx")),
  read: lazy(() => import("../read/case-study.tsx")),
  labs: lazy(() => import("./labs.tsx")),
};

export function StudyPage({ name, tab = "try" }: { name: string; tab?: string }) {
  return (
    <Loaded answer={useStudies()}>
      {({ items }) => {
        const study = items.find((study) => study.name === name);
        const [, Tab] = Object.entries(TABS).find(([other]) => other === tab) ?? [];
        if (!study || !Tab) return <NotFound />;
        return (
          <>
            <Heading title={study.title} lead={study.ideas} />
            <nav className="tabs" aria-label="This study">
              {Object.keys(TABS).map((other) => (
                <Link
                  key={other}
                  href={`/studies/${name}/${other}`}
                  aria-current={other === tab ? "page" : undefined}
                >
                  {other.replace(/^./, (first) => first.toUpperCase())}
                </Link>
              ))}
            </nav>
            <Suspense fallback={<Loading />}>
              <Tab key={name} study={study} />
            </Suspense>
          </>
        );
      }}
    </Loaded>
  );
}
