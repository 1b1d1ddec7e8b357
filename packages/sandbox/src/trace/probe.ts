import { messageOf } from "@fairlead/internals";
import { SandboxError } from "../errors.ts";
import type { Tracer } from "./tracer.ts";

export type TracingSupport = { available: true } | { available: false; reason: string };

let probing: Promise<TracingSupport> | undefined;
let tracer: Tracer | undefined;

/**
 * Whether a child can be given `onWrite`. The first call starts one thread, which never keeps the host alive.
 *
 * Tracing uses a seccomp listener, and needs no privilege. It is not available with a setuid bubblewrap, with
 * `FAIRLEAD_TRACE_WRITES=0`, or where a listener is already installed, as under another Fairlead or WSL with mirrored
 * networking.
 *
 * - A traced process cannot gain privileges or use `io_uring`.
 * - Its writes wait while the host's event loop is busy. A signal during that wait can fail the call with `EINTR`,
 *   unless the program restarts calls, as most do.
 * - While a child without isolation is traced, one more `sh` runs. It lets the writes of a daemon that outlives the
 *   host go on, and ends with it.
 */
export function probeTracing(): Promise<TracingSupport> {
  return (probing ??= import("./tracer.ts")
    .then(async ({ Tracer }): Promise<TracingSupport> => {
      tracer = await Tracer.open();
      return { available: true };
    })
    .catch((error: unknown) => ({ available: false, reason: messageOf(error).split("\n")[0] ?? "" })));
}

export function requireTracer(): Tracer {
  if (tracer) return tracer;
  throw new SandboxError("invalid_option", "onWrite needs tracing: first await probeTracing(), and see that it works");
}
