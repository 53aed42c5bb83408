// Where the sidebar's box leads. Anyone may search, and a signed-in user's searches count towards suggestions.
import { useSearchParams } from "wouter";
import { Heading } from "../parts/heading.tsx";
import { SearchBox } from "../parts/search-box.tsx";
import { Loading, NotRunning } from "../parts/states.tsx";
import { useRunning, useSelf } from "../shell/calls.ts";
import { Results } from "./results.tsx";

export default function SearchPage() {
  const [params, setParams] = useSearchParams();
  const [caller, running] = [useSelf(), useRunning()];
  const q = params.get("q")?.trim() ?? "";
  return (
    <>
      <Heading title="Search" lead="Casebook's own pages, and whatever else has been crawled." />
      {!running ? (
        <Loading />
      ) : !running.includes("search") ? (
        <NotRunning service="search" />
      ) : (
        <div className="card stack">
          <SearchBox caller={caller} searched={q} folds onSearch={(text) => setParams({ q: text })} />
          {q && <Results caller={caller} q={q} />}
        </div>
      )}
    </>
  );
}
