import { spawn } from "node:child_process";
import type { Duplex } from "node:stream";
import { messageOf } from "@fairlead/internals";
import { type GroupLaunch, startGroup, startWatchdog, type Watchdog } from "@fairlead/internals/children";
import type { Child } from "./child.ts";
import { invalid, SandboxError } from "./errors.ts";
import { withoutInherited } from "./inherited.ts";
import { findIsolatedProgram } from "./isolated-program.ts";
import { requireTracer } from "./trace/probe.ts";
import type { Tracer, Tracing } from "./trace/tracer.ts";

interface Launch extends Omit<GroupLaunch, "start" | "findProgram"> {
  isolated: boolean;
  tracing: Tracing | undefined;
  /** A further pipe, which gets a byte once `ready` resolves. If that rejects, the child is killed. */
  gate?: { descriptor: number; ready: Promise<unknown> } | undefined;
}

export function launchChild({ isolated, tracing, gate, ...launch }: Launch): Child {
  const tracer = tracing && requireTracer();
  let traced: ReturnType<Tracer["start"]> | undefined;
  let program: number | undefined;
  const { stdio, ...group } = spawning(() =>
    startGroup({
      ...launch,
      ...(gate && { stdio: Array.from({ length: gate.descriptor + 1 }, (_, at) => launch.stdio?.[at] ?? "pipe") }),
      start(file, args, given) {
        const options = isolated ? { ...given, stdio: withoutInherited(given.stdio) } : given;
        if (tracer) return (traced = tracer.start(file, args, options, tracing));
        return spawn(file, args, options).on("error", () => {});
      },
      findProgram: isolated ? findIsolatedProgram : undefined,
    }),
  );

  const opener = gate && (stdio[gate.descriptor] as Duplex).resume();
  gate?.ready.then(
    () => opener?.end("."),
    () => group.kill("SIGKILL"),
  );

  function pipe(descriptor: number): Duplex {
    const stream = stdio[descriptor];
    if (stream && stream !== opener) return stream as Duplex;
    throw invalid(`Descriptor ${descriptor} is not a pipe. Set stdio[${descriptor}] to "pipe"`);
  }

  return {
    ...group,
    get stdin() {
      return pipe(0);
    },
    get stdout() {
      return pipe(1);
    },
    get stderr() {
      return pipe(2);
    },
    pipe,
    mark(mark) {
      program ??= traced && (isolated ? findIsolatedProgram(group.pid) : group.pid);
      if (program !== undefined) traced?.mark(program, mark);
    },
    async [Symbol.asyncDispose]() {
      await group.stop();
    },
  };
}

export function launchWatchdog(folder?: string, cgroups?: readonly string[]): Watchdog {
  return spawning(() => startWatchdog(folder, cgroups));
}

function spawning<Started>(start: () => Started): Started {
  try {
    return start();
  } catch (error) {
    throw new SandboxError("spawn_failed", messageOf(error), { cause: (error as Error).cause });
  }
}
