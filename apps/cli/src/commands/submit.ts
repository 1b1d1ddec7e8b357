import { randomBytes } from "node:crypto";
import {
  configuredLimits,
  endpointOptions,
  FLAG_LABELS,
  jsonLine,
  oneLine,
  positiveInteger,
  UsageError,
} from "@fairlead/cli-kit";
import { checkSandboxFlags } from "@fairlead/cli-kit/sandbox";
import type { NewTask, Submitted } from "@fairlead/fleet";
import { checkAgent, resolveEndpoint } from "@fairlead/harness/model";
import { untilStopped } from "@fairlead/terminal";
import { type Command, InvalidArgumentError, Option } from "commander";
import { STATE_FLAG, withFleet } from "../fleet/connect.ts";
import { addCopyFlags, type CopyFlags, checkCopyFlags, snapshotOptions, withoutState } from "../fleet/copy-flags.ts";
import { readTaskFile, type TaskLine } from "../fleet/task-file.ts";
import { taskSettings } from "../fleet/task-settings.ts";
import { coding } from "../recipes.ts";
import { addSessionFlags, askLaterOption } from "../session/flags.ts";
import { refuseOwnTools } from "../session/harness-options.ts";
import { mergeFlags } from "../session/merge-flags.ts";

/** They need a terminal, or a file on the machine that runs the session. */
const LOCAL_FLAGS = ["publish", "ask", "record", "replay"] as const;

interface SubmitFlags extends CopyFlags {
  name?: string;
  file?: string;
  lease?: number;
  maxFailures?: number;
  owner?: string;
}

export function addSubmit(program: Command): void {
  const command = addSessionFlags(program.command("submit"))
    .argument("[task]", "what the agent should do, in quotes")
    .option("--name <name>", "of the task and its session; the same task under the same name is queued only once")
    .addOption(
      new Option("--file <file>", 'JSONL with "name", "task" and, if you like, "cwd", "model" and "system"').conflicts(
        "name",
      ),
    )
    .option("--owner <id>", "whose task it is: workers take the owners' tasks in turn");
  addCopyFlags(command)
    .addOption(askLaterOption())
    .option("--lease <seconds>", "how long its worker may be silent before another takes over (default 30)", parseLease)
    .option("--max-failures <n>", "failed attempts in a row before it is parked (default 5)", positiveInteger)
    .option("--json", "print one JSON object a task")
    .action(submit);
  for (const option of command.options) {
    if (LOCAL_FLAGS.some((name) => name === option.attributeName())) option.hideHelp();
    if (option.attributeName() === "snapshots") option.hideHelp();
    if (option.name() === "snapshot-limit")
      option.description = "for the folder of --snapshot, compressed, and again for its changes (default 256)";
    if (option.name() === "state") [option.flags, option.description] = STATE_FLAG;
  }
}

async function submit(task: string | undefined, flags: SubmitFlags): Promise<void> {
  const local = LOCAL_FLAGS.find((name) => flags[name]);
  if (local === "ask") throw new UsageError('--ask does not work on a worker: use --ask-later, or "fairlead run"');
  if (local) throw new UsageError(`--${local} does not work on a worker: use "fairlead run"`);
  if (flags.snapshots)
    throw new UsageError("A task takes snapshots if it has a private copy, and only then: see --snapshot");
  if (!flags.snapshot && flags.maxSnapshotBytes !== undefined)
    throw new UsageError("--snapshot-limit needs --snapshot");
  checkCopyFlags(flags);
  const tasks = await Promise.all(linesOf(task, flags).map((line) => toTask(line, flags)));
  await withFleet(flags, async (fleet, state) => {
    // The snapshots' temporary store must not be left behind.
    using leave = untilStopped();
    const submitted = await fleet.submit(
      tasks.map((one) =>
        typeof one.snapshot === "object" ? { ...one, snapshot: withoutState(one.snapshot, state) } : one,
      ),
      { signal: leave.signal },
    );
    warnOfFolders(submitted, flags);
    for (const entry of submitted) process.stdout.write(flags.json ? jsonLine(entry) : `${oneLine(entry.name)}\n`);
    const added = submitted.filter(({ isNew }) => isNew).length;
    const known = submitted.length - added;
    if (!flags.json) console.error(`Queued ${added}${known > 0 ? `; ${known} had been submitted before` : ""}.`);
  });
}

function warnOfFolders(submitted: Submitted[], { setup, includeIgnored }: SubmitFlags): void {
  const some = (names: string[], most = 10): string =>
    oneLine(names.slice(0, most).join(", ") + (names.length > most ? ", …" : ""));
  const sharing = submitted.flatMap(({ name, sharesFolder }) => (sharesFolder ? name : []));
  if (sharing.length > 0) {
    const advice = "With --snapshot, each has its own copy";
    console.error(`Warning: tasks that share a folder may change each other's files: ${some(sharing)}. ${advice}`);
  }
  const leftOut = [...new Set(submitted.flatMap((entry) => entry.leftOut ?? []))];
  if (leftOut.length > 0) console.error(`Left out of the copy: ${some(leftOut, 50)}`);
  if (setup !== undefined || leftOut.every((path) => path === ".git")) return;
  const other = includeIgnored ? "" : ", and --include-ignored stores the single files that git ignores";
  console.error(`--setup can make what is needed${other}.`);
}

function linesOf(task: string | undefined, { file, name = randomBytes(6).toString("hex") }: SubmitFlags): TaskLine[] {
  if (task !== undefined && file === undefined) return [{ name, task }];
  if (task === undefined && file !== undefined) return readTaskFile(file);
  throw new UsageError("Give either a task or --file");
}

async function toTask({ name, task, cwd, ...own }: TaskLine, given: SubmitFlags): Promise<NewTask> {
  const line = {
    ...own,
    workspace: cwd ?? given.workspace,
    ...(own.system !== undefined && { systemFile: undefined }),
  };
  const { workspace, ...session } = mergeFlags({ ...given, ...line }, undefined, configuredLimits());
  refuseOwnTools(coding, session);
  if (session.agent === undefined) resolveEndpoint({ ...endpointOptions(session), needsKey: false });
  else await checkAgent({ ...session, workspace, model: session.model ?? "", labels: FLAG_LABELS });
  checkSandboxFlags(session);
  const { owner, setup, setupTimeout, maxFailures, lease } = given;
  const settings = taskSettings(session, { setup, setupTimeout });
  const snapshot = snapshotOptions({ ...session, workspace }, given);
  return { name, owner, text: task, workspace, snapshot, settings, leaseMs: lease && lease * 1000, maxFailures };
}

function parseLease(text: string): number {
  const seconds = positiveInteger(text);
  if (seconds < 10 || seconds > 86_400) throw new InvalidArgumentError("Give 10 to 86400 seconds");
  return seconds;
}
