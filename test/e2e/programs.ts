// Finds or installs what the stacks will need, before any starts: here there may be a terminal to ask at.
import { findKafka, findProgram, PROGRAMS } from "@casebook/platform/servers";
import { SERVER_PROGRAMS } from "./stack.ts";

export default async function findPrograms() {
  const installing = { yes: Boolean(process.env.CI), progress: console.error };
  for (const program of [...SERVER_PROGRAMS, PROGRAMS.k6]) await findProgram(program, installing);
  await findKafka(installing);
}
