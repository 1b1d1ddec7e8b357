import { join } from "node:path";
import { hostProgram } from "@fairlead/internals/host-files";
import { invalid } from "../errors.ts";
import type { Labels } from "../notices.ts";
import type { SandboxOptions } from "../options.ts";
import { probe } from "../probe.ts";
import { canCreateCgroup, type Cgroup, type Controller, countHits, createCgroup, placeCgroup } from "./cgroup.ts";

// The shell joins each cgroup before it becomes the program, so nothing ever runs outside them.
const JOIN = 'while [ "$1" != -- ]; do echo $$ > "$1" || exit 126; shift; done; shift; exec "$@"';
const NO_MEMORY = /MemoryError|cannot allocate|out of memory|memory exhausted|bad_alloc|allocation (of .* )?failed/i;
const NO_PROCESS = /(can ?not|can't|unable to) (fork|start new thread)|Resource temporarily unavailable|\bEAGAIN\b/i;
const TRIAL_LIMITS = { memory: 2 ** 30, pids: 1024 };

type LimitOptions = Pick<SandboxOptions, "maxMemoryBytes" | "maxProcesses">;

/** What enforces each limit. */
export interface LimitSupport {
  memory: "cgroup" | "rlimit" | "none";
  processes: "cgroup" | "rlimit" | "none";
}

export interface Limits {
  /** Puts the command that follows under the cgroups. */
  join: string[];
  /**
   * Puts the command that follows under the resource limits. It must come after entering the user namespace, in which
   * processes are counted.
   */
  restrict: string[];
  /**
   * Call it before a command. The function that it returns takes the command's output, and names the limits that were
   * hit.
   */
  watch(): (output: string) => string[];
}

/** What would enforce the limits of an isolated sandbox here, found by trying. */
export async function probeLimits(): Promise<LimitSupport> {
  const { support, sharingFault } = await probe();
  const means = (controller: Controller): LimitSupport["memory"] => {
    const cgroup = placeCgroup(controller, `fairlead-probe-${process.pid}`);
    if (cgroup && canCreateCgroup(cgroup, TRIAL_LIMITS[controller])) return "cgroup";
    return hostProgram("prlimit") && rlimitHolds(controller, support.available && !sharingFault) ? "rlimit" : "none";
  };
  return { memory: means("memory"), processes: means("pids") };
}

/** The cgroups that `applyLimits` will try to make. They are named first, so that the watchdog knows them by then. */
export function planCgroups({ maxMemoryBytes, maxProcesses }: LimitOptions, name: string): Cgroup[] {
  return [maxMemoryBytes && placeCgroup("memory", name), maxProcesses && placeCgroup("pids", name)].flatMap(
    (cgroup) => cgroup || [],
  );
}

export function applyLimits(
  { maxMemoryBytes, maxProcesses }: LimitOptions,
  context: { cgroups: readonly Cgroup[]; hasOwnUsers: boolean; writable: readonly string[]; labels: Labels },
): Limits {
  const { hasOwnUsers, labels } = context;
  const wanted = [
    maxMemoryBytes && {
      controller: "memory" as const,
      limit: maxMemoryBytes,
      label: labels.maxMemoryBytes,
      flag: `--data=${maxMemoryBytes}`,
      symptom: NO_MEMORY,
      hit: `A process was killed, since the sandbox reached its memory limit of ${mebibytes(maxMemoryBytes)}`,
      suspected: `Each process of the sandbox has a memory limit of ${mebibytes(maxMemoryBytes)}`,
    },
    maxProcesses && {
      controller: "pids" as const,
      limit: maxProcesses,
      label: labels.maxProcesses,
      flag: `--nproc=${maxProcesses}`,
      symptom: NO_PROCESS,
      hit: `A process could not start, since the sandbox reached its limit of ${maxProcesses} processes and threads`,
      suspected: `The sandbox has a limit of ${maxProcesses} processes and threads`,
    },
  ].flatMap((limit) => limit || []);

  const prlimit = wanted.length > 0 ? hostProgram("prlimit", context.writable) : undefined;
  const files = new Set<string>();
  const flags: string[] = [];
  const watchers: (() => (output: string) => string | false)[] = [];
  for (const { controller, limit, label, flag, symptom, hit, suspected } of wanted) {
    const cgroup = context.cgroups.find((planned) => planned.controller === controller);
    if (cgroup && createCgroup(cgroup, limit)) {
      files.add(join(cgroup.folder, "cgroup.procs"));
      watchers.push(() => {
        const before = countHits(cgroup);
        return () => countHits(cgroup) > before && `${hit} (${label})`;
      });
    } else if (prlimit && rlimitHolds(controller, hasOwnUsers)) {
      flags.push(flag);
      // The kernel does not count what a resource limit refuses, so the output is the only evidence.
      watchers.push(() => (output) => symptom.test(output) && `${suspected} (${label})`);
    } else {
      const fix = "Start under `systemd-run --user --scope`, or leave it out";
      throw invalid(`Nothing can enforce ${label} here: it needs a cgroup that you may write to. ${fix}`);
    }
  }
  return {
    join: files.size > 0 ? ["/bin/sh", "-c", JOIN, "fairlead-limits", ...files, "--"] : [],
    restrict: prlimit && flags.length > 0 ? [prlimit, ...flags, "--"] : [],
    watch() {
      const checks = watchers.map((start) => start());
      return (output) => checks.flatMap((check) => check(output) || []);
    },
  };
}

/** Root is exempt from the limit on processes, and outside a user namespace it would count all that the user runs. */
function rlimitHolds(controller: Controller, hasOwnUsers: boolean): boolean {
  return controller === "memory" || (hasOwnUsers && process.geteuid?.() !== 0);
}

function mebibytes(bytes: number): string {
  return `${Math.round(bytes / 2 ** 20)} MiB`;
}
