export { isMisconfigured, isOutage, isRefusal } from "./errors.ts";
export { type Idempotency, idempotently } from "./idempotency.ts";
export { type Claim, Jobs, jobColumns } from "./jobs.ts";
export { type Change, generationOf, Journal } from "./journal.ts";
export { IdLease } from "./lease.ts";
export { migrate, type Schema } from "./migrate.ts";
export {
  afterCommit,
  bytea,
  type Db,
  lockAll,
  openDb,
  PATIENT,
  type Queries,
  transaction,
  transactionId,
} from "./pool.ts";
export { prepared } from "./prepared.ts";
export { sweep } from "./sweep.ts";
