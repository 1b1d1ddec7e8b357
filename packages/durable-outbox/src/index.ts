export { OutboxError, type OutboxErrorCode } from "./errors.ts";
export { openMemoryStore } from "./memory.ts";
export type {
  AppendOptions,
  Entry,
  ListOptions,
  Log,
  LogInfo,
  OpenLogOptions,
  ReadOptions,
  Store,
  StoreLimits,
} from "./store.ts";
