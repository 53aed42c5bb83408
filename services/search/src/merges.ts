// Which segments to build again as one. Every segment costs each query a little, and every merge costs a rewrite, so
// neighbours are merged once there are several and none outweighs the rest. A page is then rewritten only when its
// segment at least triples, and the number of segments grows with the logarithm of the index.

const FAN_IN = 4;
const GROWTH = 3;
/** Smaller segments count as this large, so that tiny ones do not linger. */
const FLOOR_BYTES = 2 ** 18;
/** An instance holds both a merge's inputs and its output for a moment. */
const MAX_BYTES = 2 ** 29;
const MAX_DROPPED_SHARE = 0.2;

interface Candidate {
  bytes: number;
  documents: number;
  dropped: number;
  condemned: boolean;
}

/** Neighbours, or none if all is well. */
export function chooseMerge<Segment extends Candidate>(segments: Segment[]): Segment[] {
  const weightOf = ({ bytes }: Segment) => Math.max(FLOOR_BYTES, bytes);
  const total = (run: Segment[]) => run.reduce((sum, segment) => sum + weightOf(segment), 0);
  // The earliest first, and of those the longest.
  const runs = segments
    .flatMap((_, from) => segments.slice(from).map((_, less) => segments.slice(from, segments.length - less)))
    .filter((run) => run.length === 1 || total(run) <= MAX_BYTES);
  return (
    runs.find((run) => run.every(({ condemned }) => condemned)) ??
    runs.find((run) => run.length >= FAN_IN && GROWTH * Math.max(...run.map(weightOf)) <= total(run)) ??
    segments.filter(({ dropped, documents }) => dropped > MAX_DROPPED_SHARE * documents).slice(0, 1)
  );
}
