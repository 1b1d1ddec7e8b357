export { OutboxError, type OutboxErrorCode } from "./errors.ts";
export { openLink } from "./link/link.ts";
export type { Link, LinkEvent, LinkOptions } from "./link/types.ts";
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
