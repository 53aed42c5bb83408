// What a tool reads: some inputs, one after another, and how to find the key in each of their lines.
import type { Input } from "./input.ts";
import type { Format } from "./lines.ts";

export interface Source {
  inputs: Input[];
  format: Format;
}

/** Infinite if it is not known. */
export const bytesIn = (...sources: Source[]) =>
  sources.flatMap(({ inputs }) => inputs).reduce((sum, { bytes }) => sum + bytes, 0);

export const canReadTwice = ({ inputs }: Source) => inputs.every(({ version }) => version !== undefined);

/** Thrown by a visitor that has seen enough to know that its plan will not work. */
export class GiveUp extends Error {}
