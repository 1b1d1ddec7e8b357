import { configuredConfinement, describeError, oneLine } from "@fairlead/cli-kit";
import { createSandbox, probeIsolation, probeLimits, probeTracing, spawnChild } from "@fairlead/sandbox";
import type { Command } from "commander";
import { addStateFlag, openState } from "../session/state.ts";

/** Only `failed` keeps every command from working. */
interface Finding {
  status: "ok" | "note" | "warning" | "failed";
  says: string;
  fix?: string;
}

const KEY_VARIABLES = ["OPENAI_API_KEY", "ANTHROPIC_API_KEY"];
const PYTHON_TIMEOUT_MS = 10_000;

export function addDoctor(program: Command): void {
  addStateFlag(program.command("doctor")).action(async (flags: { state?: string }) => {
    const findings: Record<string, Finding> = {
      // A Node that is not supported never gets this far.
      Node: { status: "ok", says: `${process.versions.node} at ${process.execPath}` },
      Python: await checkPython(),
      Isolation: await checkIsolation(),
      Undo: await checkUndo(),
      Keys: checkKeys(),
      State: await checkState(flags.state),
      Limits: await checkLimits(),
    };
    for (const [name, { status, says, fix }] of Object.entries(findings)) {
      console.log(
        `${status.padEnd(8)}${name.padEnd(11)}${oneLine(says)}${fix ? `\n${" ".repeat(19)}Fix: ${fix}` : ""}`,
      );
    }
    if (Object.values(findings).some(({ status }) => status === "failed")) process.exitCode = 1;
  });
}

async function checkPython(): Promise<Finding> {
  const fix = "install Python 3.10 or later as python3; only codeact and --python need it";
  try {
    await using child = spawnChild("python3", ["--version"], { stdio: ["ignore", "pipe", "ignore"] });
    // Not `toArray`'s own signal, which is looked at only when a chunk arrives.
    const late = (): void => void child.stdout.destroy(new Error(`python3 did not answer in ${PYTHON_TIMEOUT_MS} ms`));
    const timer = setTimeout(late, PYTHON_TIMEOUT_MS);
    const said = Buffer.concat(await child.stdout.toArray().finally(() => clearTimeout(timer))).toString();
    const minor = Number(/^Python 3\.(\d+)/.exec(said)?.[1]);
    return minor >= 10
      ? { status: "ok", says: said }
      : { status: "warning", says: `python3 is ${said.trim() || "broken"}`, fix };
  } catch (error) {
    return { status: "warning", says: describeError(error), fix };
  }
}

async function checkIsolation(): Promise<Finding> {
  const support = await probeIsolation();
  if (support.available) return { status: "ok", says: `bubblewrap works, at ${support.bubblewrap}` };
  const { isolation = "required" } = configuredConfinement();
  const [status, outcome] =
    isolation === "required" ? (["failed", "are refused"] as const) : (["warning", "will not be isolated"] as const);
  return { status, says: `commands ${outcome}: ${support.reason}`, fix: `${support.fix}. Or give --isolation off` };
}

async function checkUndo(): Promise<Finding> {
  await using sandbox = await createSandbox({ isolation: "auto" });
  if (await sandbox.tracesWrites())
    return { status: "ok", says: "commands' writes are traced, so an undo takes back exactly those" };
  const support = await probeTracing();
  const says = `commands' writes cannot be traced: ${support.available ? "bubblewrap is setuid" : support.reason}`;
  return {
    status: "warning",
    says: `${says}. An undo asks about what changed during a command, and cannot restore ignored folders`,
  };
}

/** The finding is only a note, since nothing is limited unless the user asks. */
async function checkLimits(): Promise<Finding> {
  const { memory, processes } = await probeLimits();
  const means = { cgroup: "a cgroup", rlimit: "a resource limit", none: "nothing" };
  const each = memory === "rlimit" ? ", for each process alone" : "";
  const says = `--sandbox-memory is held by ${means[memory]}${each}; --sandbox-processes by ${means[processes]}`;
  if (memory === "cgroup" && processes === "cgroup") return { status: "note", says };
  return { status: "note", says, fix: "for cgroups, start the command with `systemd-run --user --scope`" };
}

function checkKeys(): Finding {
  const present = KEY_VARIABLES.filter((name) => process.env[name]?.trim());
  if (present.length > 0) return { status: "ok", says: `set: ${present.join(", ")} (not tried)` };
  return {
    status: "warning",
    says: "no key is set",
    fix: `set ${KEY_VARIABLES.join(" or ")}, or use --base-url for a local server`,
  };
}

async function checkState(flag: string | undefined): Promise<Finding> {
  try {
    await using state = await openState(flag);
    const probe = `doctor/${process.pid}`;
    await (await state.store.openLog(probe)).append("written");
    await state.store.delete(probe);
    return { status: "ok", says: `${state.where} can be written` };
  } catch (error) {
    return { status: "failed", says: describeError(error), fix: "name another place with --state or FAIRLEAD_STATE" };
  }
}
