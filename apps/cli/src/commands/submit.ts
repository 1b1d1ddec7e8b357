import { randomBytes } from "node:crypto";
import { homedir } from "node:os";
import {
  configuredLimits,
  endpointOptions,
  FLAG_LABELS,
  jsonLine,
  oneLine,
  parseSeconds,
  positiveInteger,
  UsageError,
} from "@fairlead/cli-kit";
import { checkSandboxFlags } from "@fairlead/cli-kit/sandbox";
import type { NewTask, Submitted } from "@fairlead/fleet";
import type { State } from "@fairlead/harness";
import { checkAgent, resolveEndpoint } from "@fairlead/harness/model";
import { realPath } from "@fairlead/internals/project";
import { untilStopped } from "@fairlead/terminal";
import { type Command, InvalidArgumentError, Option } from "commander";
import { STATE_FLAG, withFleet } from "../fleet/connect.ts";
import { readTaskFile, type TaskLine } from "../fleet/task-file.ts";
import { taskSettings } from "../fleet/task-settings.ts";
import { coding } from "../recipes.ts";
import { addSessionFlags, askLaterOption, type SessionFlags } from "../session/flags.ts";
import { hiddenPaths, refuseOwnTools } from "../session/harness-options.ts";
import { mergeFlags } from "../session/merge-flags.ts";

/** They need a terminal, or a file on the machine that runs the session. */
const LOCAL_FLAGS = ["publish", "ask", "record", "replay"] as const;

interface SubmitFlags extends SessionFlags {
  name?: string;
  file?: string;
  lease?: number;
  maxFailures?: number;
  snapshot?: boolean;
  includeIgnored?: boolean;
  setup?: string;
  setupTimeout?: number;
}

export function addSubmit(program: Command): void {
  const command = addSessionFlags(program.command("submit"))
    .description("Queue a task, or a file of them, for the workers")
    .argument("[task]", "what the agent should do, in quotes")
    .option("--name <name>", "of the task and its session; the same task under the same name is queued only once")
    .addOption(
      new Option("--file <file>", 'JSONL with "name", "task" and, if you like, "cwd", "model" and "system"').conflicts(
        "name",
      ),
    )
    .option("--snapshot", "store the folder in the database: the task works in a private copy, on any worker")
    .option("--include-ignored", "also store the single files that git ignores, such as .env, unencrypted")
    .option("--setup <command>", 'run in the sandbox of each new copy, for what it lacks, such as "npm ci"')
    .option("--setup-timeout <seconds>", "time for it (default 600)", parseSeconds)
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
  checkCopyFlags(flags);
  const tasks = await Promise.all(linesOf(task, flags).map((line) => toTask(line, flags)));
  await withFleet(flags, async (fleet, state) => {
    // The snapshots' temporary store must not be left behind.
    using leave = untilStopped();
    const submitted = await fleet.submit(
      tasks.map((one) => withoutState(one, state)),
      { signal: leave.signal },
    );
    warnOfFolders(submitted, flags);
    for (const entry of submitted) process.stdout.write(flags.json ? jsonLine(entry) : `${oneLine(entry.name)}\n`);
    const added = submitted.filter(({ isNew }) => isNew).length;
    const known = submitted.length - added;
    if (!flags.json) console.error(`Queued ${added}${known > 0 ? `; ${known} had been submitted before` : ""}.`);
  });
}

function checkCopyFlags(flags: SubmitFlags): void {
  const { snapshot, snapshots, includeIgnored, setup, setupTimeout, maxSnapshotBytes, repo } = flags;
  if (snapshots || (snapshot && snapshots === false))
    throw new UsageError("A task takes snapshots if it has a private copy, and only then: see --snapshot");
  if (!snapshot && (setup ?? setupTimeout ?? maxSnapshotBytes) !== undefined)
    throw new UsageError("--setup, --setup-timeout and --snapshot-limit need --snapshot");
  if (!snapshot && includeIgnored) throw new UsageError("--include-ignored needs --snapshot");
  if (snapshot && repo)
    throw new UsageError("A private copy has no repository for --repo to grant: give the repository's top as --cwd");
  if (setup?.trim() === "") throw new UsageError('Give --setup a command, such as "npm ci"');
}

/** Keeps the state's private paths out of the task's copy, as they are kept out of a sandbox. */
function withoutState(task: NewTask, { folder, privatePaths }: State): NewTask {
  const { snapshot } = task;
  if (typeof snapshot !== "object") return task;
  const exclude = [...(snapshot.exclude ?? []), ...privatePaths, ...(folder ? [folder] : []), homedir()];
  return { ...task, snapshot: { ...snapshot, exclude } };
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
  const { snapshot, setup, setupTimeout, maxFailures, includeIgnored: includesIgnored, lease } = given;
  const settings = taskSettings(session, { setup, setupTimeout });
  const shared = { name, text: task, workspace, settings, leaseMs: lease && lease * 1000, maxFailures };
  if (!snapshot) return shared;
  if (realPath(workspace) === realPath(homedir()))
    throw new UsageError("--snapshot will not store your whole home folder: give a project as --cwd");
  const exclude = hiddenPaths({ ...session, workspace });
  return { ...shared, snapshot: { exclude, includesIgnored, maxBytes: session.maxSnapshotBytes } };
}

function parseLease(text: string): number {
  const seconds = positiveInteger(text);
  if (seconds < 10 || seconds > 86_400) throw new InvalidArgumentError("Give 10 to 86400 seconds");
  return seconds;
}
