export type { PoolOptions } from "./core/options.ts";
export { type BatchOptions, type BatchResult, decideAll } from "./decide-all.ts";
export { DecisionError, type Dispatch, type DecisionErrorCode } from "./errors.ts";
export { createPool, type Pool } from "./pool.ts";
export type {
  Answer,
  Branch,
  Driver,
  JsonSchema,
  LimitReport,
  LimitWindow,
  Prefix,
  PrimedSession,
  ProcessEvent,
  Runtime,
  RuntimeHost,
  Tokens,
  Turn,
} from "./runtime.ts";
export type {
  Admission,
  Decision,
  DecisionRequest,
  Limits,
  PoolEvent,
  PrimeSpec,
  Snapshot,
  Timing,
  Totals,
  WaitOptions,
} from "./types.ts";
