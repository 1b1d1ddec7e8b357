import { totalmem } from "node:os";
import type { Sandbox, SandboxOptions } from "@fairlead/sandbox";
import type { Tool } from "@fairlead/tool-stream";
import { KernelError } from "./errors.ts";
import type { ShellToolContext } from "./shell.ts";

export interface KernelLimits {
  /** Kept of each of a cell's streams: half from the head and half from the tail. Default 1 MiB. */
  maxOutputBytes: number;
  /** Kept of a value's `repr`, a traceback and a display's plain text. Default 100,000. */
  maxValueChars: number;
  /** All of a cell's displays together. Default 32 MiB. */
  maxDisplayBytes: number;
  /** Private memory of each shell, and of each process that it starts. Default: half of the machine's, at least 2 GiB. */
  maxMemoryBytes: number;
  /** A shell's tool calls in flight. Further ones wait their turn. Default 64. */
  maxConcurrentCalls: number;
  /** Default 128. */
  maxShells: number;
  /** How long an interrupted cell may take to stop before it is killed. Default 5 s. */
  abortGraceMs: number;
  /** The same when its shell is closed. Default 2 s. */
  closeGraceMs: number;
  /** For the start of the interpreter, for `preload`, and for each fork. Default 2 min. */
  startTimeoutMs: number;
}

type Confinement = Pick<SandboxOptions, "isolation" | "network" | "readable" | "writable" | "hidden" | "env">;

export interface KernelOptions extends Partial<KernelLimits>, Confinement {
  /** CPython 3.10 or later. Default: `python3` on PATH. */
  python?: string;
  /** Replaces `python`: a command line that ends in an interpreter, such as `["nice", "python3", "-O"]`. */
  command?: readonly string[];
  /** Default: the sandbox's workspace, or the current folder. */
  cwd?: string;
  tools?: readonly Tool<ShellToolContext>[];
  /** Modules to import once, so that every shell finds them loaded. */
  preload?: readonly string[];
  /** Requirements that uv installs into a cached environment, which the kernel then runs in. */
  packages?: readonly string[];
  /** Default: `uv` on PATH. */
  uv?: string;
  /** Where a cell's installs go: a throwaway venv (the default), a venv at this path, or with `false` the interpreter. */
  venv?: boolean | string;
  /** A sandbox to share. It stays the caller's to close, and decides `isolation`, `network` and `hidden`. */
  sandbox?: Sandbox;
  /** Aborts the start only. */
  signal?: AbortSignal;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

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
  const most = name.endsWith("Ms") ? LONGEST_TIMER_MS : name.endsWith("Chars") ? 5e6 : Number.MAX_SAFE_INTEGER;
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new KernelError("invalid_option", `${name} must be a whole number from ${least} to ${most}, not ${value}`);
}
