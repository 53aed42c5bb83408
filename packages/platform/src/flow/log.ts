// JSON logs on standard error. An error is logged by its root cause, because the wrappers around it
// (drizzle's above all) carry SQL parameters, which are users' data.
import { destination, type Logger, pino } from "pino";

export type Log = Logger;

export function rootCause(error: unknown): unknown {
  if (!(error instanceof Error)) return String(error);
  if (error.cause) return rootCause(error.cause);
  return { message: error.message, code: "code" in error ? error.code : undefined, stack: error.stack };
}

const stderr = destination({ dest: 2, sync: true });

export function createLog(name: string, level = "info"): Log {
  const options = {
    level,
    base: { name, pid: process.pid },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label: string) => ({ level: label }) },
    serializers: { err: rootCause },
  };
  return pino(options, stderr);
}

/** Wraps a task that is tried again and again, so that an outage is logged when it begins and ends, not on every try. */
export function logOutages(name: string, log: Log) {
  let failing = false;
  return async (task: () => Promise<unknown>): Promise<void> => {
    try {
      await task();
    } catch (err) {
      if (!failing) log.warn({ err }, `${name} failed, and will be retried`);
      failing = true;
      throw err;
    }
    if (failing) log.info(`${name} works again`);
    failing = false;
  };
}
