import type { Sandbox, SandboxOptions } from "@fairlead/sandbox";
import type { Tool, WriteListener } from "@fairlead/tool-stream";
import type { KernelLimits } from "./limits.ts";
import type { ShellToolContext } from "./shell.ts";

/**
 * As for a sandbox. Packages outside the interpreter's own folders, such as editable installs, must be in `readable`.
 */
type Confinement = Pick<SandboxOptions, "isolation" | "network" | "readable" | "writable" | "hidden" | "env">;

export interface KernelOptions extends Partial<KernelLimits>, Confinement {
  /** CPython 3.10 or later. Default: `python3` on PATH. */
  python?: string;
  /** Replaces `python`: a command line that ends in an interpreter, such as `["nice", "python3", "-O"]`. */
  command?: readonly string[];
  /**
   * Default: the sandbox's workspace, or the current folder. Cells can import its modules, unless the standard library
   * has one of the same name.
   */
  cwd?: string;
  /** The folder that cells may change, if that is not `cwd`. A `cwd` outside it must be in `readable`. */
  workspace?: string;
  /**
   * Each is a keyword-only coroutine in `fairlead.tools`, with a signature and docstring from its schema.
   *
   * - `web-search` is `web_search`, and `from` is `from_`. `fairlead.call("web-search", {"from": 1})` takes the host's
   *   names.
   * - Arguments are JSON types, tuples, paths, and NumPy numbers and arrays. NaN, an integer beyond 2^53 - 1, a key
   *   that is no string or any other type raises. An optional `None` is left out, unless the schema allows null.
   * - A result is a string or parsed JSON. One with images is a string that has them in `.parts`, and `display()` shows
   *   the first.
   * - A failure raises `fairlead.ToolError`, with `.tool` and `.message`. A call that outlives its cell is aborted.
   */
  tools?: readonly Tool<ShellToolContext>[];
  /** Modules to import once, so that every shell finds them loaded. */
  preload?: readonly string[];
  /**
   * Requirements that uv installs into a cached environment, which the kernel then runs in. uv runs on the host, with
   * its network.
   */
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
