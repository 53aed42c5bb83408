/** One of eight colours that can be told apart, in either theme. */
export const colourOf = (index: number) => `var(--series-${index % 8})`;
