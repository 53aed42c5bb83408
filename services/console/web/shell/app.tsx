// The frame around every page, and which page each path shows. All but the first page load when they are needed.
import { SIGN_IN_PAGE } from "@casebook/accounts/api";
import { lazy, Suspense, useEffect, useLayoutEffect } from "react";
import { ErrorBoundary } from "react-error-boundary";
import { SWRConfig, type SWRConfiguration } from "swr";
import { Route, Switch, useLocation } from "wouter";
import { Home } from "../map/home.tsx";
import { Failure, Loading, NotFound } from "../parts/states.tsx";
import { StudyPage } from "../study/study.tsx";
import { Devices } from "./devices.tsx";
import { Sidebar } from "./sidebar.tsx";
import { SignIn } from "./sign-in.tsx";
import { useTheme } from "./theme.ts";

const Manual = lazy(() => import("../read/manual.tsx"));
const Reference = lazy(() => import("../reference/reference.tsx"));
const Search = lazy(() => import("../search/page.tsx"));

const FETCHING: SWRConfiguration = {
  revalidateOnFocus: false,
  dedupingInterval: 0,
  // An outage or a rate limit ends by itself, and the page should mend as soon. Any other refusal stays one.
  onErrorRetry(error, _key, _config, retry) {
    if (error.status === 429 || !(error.status < 500))
      setTimeout(retry, 1000 * (error.retryAfterSeconds ?? 2));
  },
};

export function App() {
  const theme = useTheme();
  const [path] = useLocation();
  useLayoutEffect(() => document.documentElement.setAttribute("data-theme", theme), [theme]);
  useEffect(() => {
    if (path && !location.hash) scrollTo(0, 0);
  }, [path]);

  return (
    <SWRConfig value={FETCHING}>
      <a className="skip" href="#main">
        Skip to the page
      </a>
      <Sidebar />
      <main id="main" tabIndex={-1}>
        <ErrorBoundary resetKeys={[path]} fallbackRender={({ error }) => <Failure error={error} />}>
          <Suspense fallback={<Loading />}>
            <Switch>
              <Route path="/" component={Home} />
              <Route path={SIGN_IN_PAGE} component={SignIn} />
              <Route path="/devices" component={Devices} />
              <Route path="/search" component={Search} />
              <Route path="/studies/:name/:tab?">{(params) => <StudyPage {...params} />}</Route>
              <Route path="/manual/*?">{(params) => <Manual path={params["*"] || "README.md"} />}</Route>
              <Route path="/reference/:service?">{(params) => <Reference {...params} />}</Route>
              <NotFound />
            </Switch>
          </Suspense>
        </ErrorBoundary>
      </main>
    </SWRConfig>
  );
}
