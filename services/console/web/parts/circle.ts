// Places on a ring that is drawn around the origin. A place is a share of the way round, clockwise from the top.

export const pointAt = (share: number, radius: number) => ({
  x: radius * Math.sin(2 * Math.PI * share),
  y: -radius * Math.cos(2 * Math.PI * share),
});

/** The path of an arc, which may pass the top. */
export function arc(start: number, end: number, radius: number): string {
  const [from, to] = [pointAt(start, radius), pointAt(end, radius)];
  return `M${from.x} ${from.y}A${radius} ${radius} 0 ${Number((end - start + 1) % 1 > 0.5)} 1 ${to.x} ${to.y}`;
}
