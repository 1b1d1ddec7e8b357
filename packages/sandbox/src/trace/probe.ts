import { messageOf } from "@fairlead/internals";
import { SandboxError } from "../errors.ts";
import type { Tracer } from "./tracer.ts";

export type TracingSupport = { available: true } | { available: false; reason: string };

let probing: Promise<TracingSupport> | undefined;
let tracer: Tracer | undefined;

/** Whether a child can be given `onWrite`. The first call starts one thread, which never keeps the host alive. */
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
