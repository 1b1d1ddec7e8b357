import { totalmem } from "node:os";
import { MAX_TIMER_MS } from "@fairlead/internals";
import { KernelError } from "./errors.ts";

/** One cell's code, one display, and one call's arguments or result may have 64 MiB. */
export interface KernelLimits {
  /** Kept of each of a cell's streams: half from the head and half from the tail. Default 1 MiB. */
  maxOutputBytes: number;
  /** Kept of a value's `repr`, a traceback and a display's plain text. Default 100,000. */
  maxValueChars: number;
  /** All of a cell's displays together. Default 32 MiB. */
  maxDisplayBytes: number;
  /**
   * Private memory of each shell, and of each process that it starts. Default: half of the machine's, at least 2 GiB.
   * It counts whether or not it is touched (`RLIMIT_DATA`).
   */
  maxMemoryBytes: number;
  /** A shell's tool calls in flight. Further ones wait their turn. Default 64. */
  maxConcurrentCalls: number;
  /** Default 128. */
  maxShells: number;
  /** How long an interrupted cell may take to stop before it is killed. Default 5 s. */
  abortGraceMs: number;
  /** How long a cell may take to stop when its shell is closed. Default 2 s. */
  closeGraceMs: number;
  /** For the start of the interpreter, for `preload`, and for each fork. Default 2 min. */
  startTimeoutMs: number;
}

export function resolveLimits(options: Partial<KernelLimits>): KernelLimits {
  const machineBytes = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const limits: KernelLimits = {
    maxOutputBytes: 2 ** 20,
    maxValueChars: 100_000,
    maxDisplayBytes: 32 * 2 ** 20,
    maxMemoryBytes: Math.max(2 ** 31, Math.floor(machineBytes / 2)),
    maxConcurrentCalls: 64,
    maxShells: 128,
    abortGraceMs: 5000,
    closeGraceMs: 2000,
    startTimeoutMs: 120_000,
  };
  for (const name of Object.keys(limits) as (keyof KernelLimits)[]) {
    limits[name] = checkLimit(name, options[name] ?? limits[name]);
  }
  return limits;
}

export function checkLimit(name: string, value: number): number {
  const least = name.endsWith("GraceMs") ? 0 : 1;
  // A value of 5M characters fits a frame however it is escaped.
  const most = name.endsWith("Ms") ? MAX_TIMER_MS : name.endsWith("Chars") ? 5e6 : Number.MAX_SAFE_INTEGER;
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new KernelError("invalid_option", `${name} must be a whole number from ${least} to ${most}, not ${value}`);
}
