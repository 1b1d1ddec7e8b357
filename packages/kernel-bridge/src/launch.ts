import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf } from "@fairlead/internals";
import { type Child, createSandbox, type Sandbox } from "@fairlead/sandbox";
import { KernelError } from "./errors.ts";
import type { KernelLimits } from "./limits.ts";
import type { KernelOptions } from "./options.ts";
import { absolute, provision } from "./provision.ts";

const ENVIRONMENT = { PYTHONUNBUFFERED: "1", PYTHONUTF8: "1", MPLBACKEND: "agg", PAGER: "cat", GIT_PAGER: "cat" };

export interface Launched {
  child: Child;
  sandbox: Sandbox;
  tracesWrites: boolean;
  /** Closes the sandbox, unless it is the caller's. */
  release(): Promise<void>;
}

export async function launch(options: KernelOptions, limits: KernelLimits): Promise<Launched> {
  const { workspace, isolation, network, readable = [], writable = [], hidden, signal } = options;
  if (options.sandbox && (workspace ?? isolation ?? network ?? hidden) !== undefined) {
    throw new KernelError(
      "invalid_option",
      "With `sandbox`, set workspace, isolation, network and hidden on the sandbox itself",
    );
  }
  if (options.command && (options.command.length === 0 || options.python || options.packages?.length)) {
    throw new KernelError(
      "invalid_option",
      "`command` needs a program, and cannot be combined with python or packages",
    );
  }
  const source = pythonSource();
  let [program = "", ...args] = options.command ?? [options.python ?? "python3"];
  const cwd = resolve(options.cwd ?? workspace ?? options.sandbox?.workspace ?? ".");
  const venv = typeof options.venv === "string" ? resolve(options.venv) : (options.venv ?? true);
  const settings = {
    host_pid: process.pid,
    venv,
    max_concurrent_calls: limits.maxConcurrentCalls,
    max_value_chars: limits.maxValueChars,
    max_memory_bytes: limits.maxMemoryBytes,
  };

  let own: Sandbox | undefined;
  try {
    const sandbox =
      options.sandbox ??
      (own = await createSandbox({ workspace: workspace ?? cwd, isolation, network, writable, hidden, signal }));
    if (options.packages?.length) [program, args] = [await provision(options.packages, { ...options, sandbox }), []];
    if (typeof venv === "string") mkdirSync(venv, { recursive: true });
    const entry = [join(source, "start.py"), JSON.stringify(settings)];
    const onWrite = options.onWrite && (await sandbox.tracesWrites()) ? options.onWrite : undefined;
    const child = sandbox.spawn(absolute(program), [...args, ...entry], {
      cwd: options.cwd === undefined ? undefined : cwd,
      env: { ...ENVIRONMENT, ...options.env },
      readable: [...readable, source],
      writable: typeof venv === "string" ? [...writable, venv] : writable,
      stdio: ["ignore", "pipe", "pipe", "pipe"],
      onWrite,
    });
    return { child, sandbox, tracesWrites: onWrite !== undefined, release: async () => await own?.close() };
  } catch (cause) {
    await own?.close();
    signal?.throwIfAborted();
    if (cause instanceof KernelError) throw cause;
    throw new KernelError("start_failed", `Could not start Python (${program}): ${messageOf(cause)}`, { cause });
  }
}

/** The folder of the Python files. It cannot be found from a bundle, where `import.meta.url` differs or is missing. */
function pythonSource(): string {
  const folder = import.meta.url && fileURLToPath(new URL("../python", import.meta.url));
  if (folder && existsSync(join(folder, "fairlead", "_server"))) return folder;
  const advice =
    "The kernel's Python files cannot be bundled: mark @fairlead/kernel-bridge as external in your bundler";
  throw new KernelError("start_failed", advice);
}
