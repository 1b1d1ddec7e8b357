import type { Sandbox, SandboxOptions } from "@fairlead/sandbox";
import type { Tool, WriteListener } from "@fairlead/tool-stream";
import type { KernelLimits } from "./limits.ts";
import type { ShellToolContext } from "./shell.ts";

type Confinement = Pick<SandboxOptions, "isolation" | "network" | "readable" | "writable" | "hidden" | "env">;

export interface KernelOptions extends Partial<KernelLimits>, Confinement {
  /** CPython 3.10 or later. Default: `python3` on PATH. */
  python?: string;
  /** Replaces `python`: a command line that ends in an interpreter, such as `["nice", "python3", "-O"]`. */
  command?: readonly string[];
  /** Default: the sandbox's workspace, or the current folder. */
  cwd?: string;
  /** The folder that cells may change, if that is not `cwd`. A `cwd` outside it must be in `readable`. */
  workspace?: string;
  tools?: readonly Tool<ShellToolContext>[];
  /** Modules to import once, so that every shell finds them loaded. */
  preload?: readonly string[];
  /** Requirements that uv installs into a cached environment, which the kernel then runs in. */
  packages?: readonly string[];
  /** Default: `uv` on PATH. */
  uv?: string;
  /** Where a cell's installs go: a throwaway venv (the default), a venv at this path, or with `false` the interpreter. */
  venv?: boolean | string;
  /** A sandbox to share. It stays the caller's to close, and decides `workspace`, `isolation`, `network` and `hidden`. */
  sandbox?: Sandbox;
  /** Hears of each write by the kernel's processes just before it happens, if `info.tracesWrites` is true. */
  onWrite?: WriteListener | undefined;
  /** Aborts the start only. */
  signal?: AbortSignal;
}
