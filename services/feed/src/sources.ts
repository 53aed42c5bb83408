// Where a home timeline's IDs come from: what was pushed, what is still being pushed, and what must be pulled.
// Merged, they are complete down to the highest of their floors.
import { EVERYTHING, Ids, type Run, type Slice } from "./ids.ts";
import type { Moment } from "./moment.ts";
import { type People, type Person, RECENT_POSTS } from "./people.ts";
import type { FeedQueries } from "./queries.ts";
import type { Reader, Timelines } from "./timelines.ts";

export const recentPosts = ({ posts }: Person): Run => ({ ids: posts, floor: posts.floorOf(RECENT_POSTS) });

/** The IDs of a slice, newest first, and whether the runs can say that there are no more in it. */
export function merge(runs: Run[], { before, after, count }: Slice): { ids: bigint[]; isAll: boolean } {
  let floor = after;
  for (const run of runs) if (run.floor > floor) floor = run.floor;
  const found: bigint[] = [];
  let lowest = floor;
  for (const run of runs) {
    const some = run.ids.newest({ before, after: lowest, count });
    found.push(...some);
    // Once one run has filled the slice, the others count only for what is newer than its end: mostly nothing.
    lowest = some[count - 1] ?? lowest;
  }
  const ids = found
    .sort((a, b) => (a > b ? -1 : 1))
    .filter((id, i) => id !== found[i + 1])
    .slice(0, count);
  return { ids, isAll: ids.length < count && floor === after };
}

export class HomeSources {
  readonly #timelines: Timelines;
  readonly #people: People;
  readonly #queries: FeedQueries;
  /** Worked out again only when the reader's entry is replaced, or someone new has become famous. */
  readonly #followed = new WeakMap<Person, { among: number; celebrities: string[] }>();

  constructor(timelines: Timelines, people: People, queries: FeedQueries) {
    this.#timelines = timelines;
    this.#people = people;
    this.#queries = queries;
  }

  /** Nothing, if Redis cannot be reached. */
  async of(
    reader: Reader,
    person: Person,
    moment: Moment,
  ): Promise<{ runs: Run[]; tier: string } | undefined> {
    const pushed = await this.#pushed(reader).catch(() => undefined);
    if (!pushed) return undefined;
    const pending = moment.pending.filter((post) => person.sources.has(post.authorId));
    const runs = [
      pushed.run,
      { ids: Ids.of(pending.map((post) => post.postId)), floor: moment.pendingFloor },
      ...(await this.#pulled(person, moment)),
    ];
    return { runs, tier: pushed.tier };
  }

  /** The next read builds a new timeline. */
  forget(reader: Reader): Promise<void> {
    return this.#timelines.forget(reader).catch(() => {});
  }

  async #pushed(reader: Reader) {
    const run = await this.#timelines.read(reader);
    if (run) return { run, tier: "redis" };
    const newest = (count: number) => this.#queries.home(reader.id, { ...EVERYTHING, count });
    return { run: await this.#timelines.rebuild(reader, newest), tier: "rebuilt" };
  }

  async #pulled(person: Person, { celebrities }: Moment): Promise<Run[]> {
    let followed = this.#followed.get(person);
    if (followed?.among !== celebrities.size) {
      const ids = person.sources.newest().filter((id) => celebrities.has(id));
      followed = { among: celebrities.size, celebrities: ids.map(String) };
      this.#followed.set(person, followed);
    }
    const authors = await this.#people.getAll(followed.celebrities);
    return authors.filter((author) => author !== undefined).map(recentPosts);
  }
}
