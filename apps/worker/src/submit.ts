import { randomBytes } from "node:crypto";
import { endpointOptions, jsonLine, oneLine, positiveInteger, UsageError } from "@fairlead/cli-kit";
import { addSessionFlags, checkSandboxFlags, mergeFlags, type SessionFlags, toSaved } from "@fairlead/cli-kit/session";
import type { NewTask } from "@fairlead/fleet";
import { resolveEndpoint } from "@fairlead/harness/model";
import { type Command, InvalidArgumentError, Option } from "commander";
import { STATE_FLAG, withFleet } from "./connect.ts";
import { taskRecipe } from "./open-task.ts";
import { readTaskFile, type TaskLine } from "./task-file.ts";

/** They need a terminal, or a file on the machine that runs the session. */
const LOCAL_FLAGS = ["ask", "record", "replay"] as const;

interface SubmitFlags extends SessionFlags {
  name?: string;
  file?: string;
  lease?: number;
  maxFailures?: number;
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
    .option("--lease <seconds>", "how long its worker may be silent before another takes over (default 30)", parseLease)
    .option("--max-failures <n>", "failed attempts in a row before it is parked (default 5)", positiveInteger)
    .option("--json", "print one JSON object a task")
    .action(submit);
  for (const option of command.options) {
    if (LOCAL_FLAGS.some((name) => name === option.attributeName())) option.hideHelp();
    if (option.name() === "state") [option.flags, option.description] = STATE_FLAG;
  }
}

async function submit(task: string | undefined, flags: SubmitFlags): Promise<void> {
  const local = LOCAL_FLAGS.find((name) => flags[name]);
  if (local) throw new UsageError(`--${local} does not work on a worker: use "fairlead run"`);
  const tasks = linesOf(task, flags).map((line) => toTask(line, flags));
  await withFleet(flags, async (fleet) => {
    const submitted = await fleet.submit(tasks);
    for (const entry of submitted) process.stdout.write(flags.json ? jsonLine(entry) : `${oneLine(entry.name)}\n`);
    const added = submitted.filter(({ isNew }) => isNew).length;
    const known = submitted.length - added;
    if (!flags.json) console.error(`Queued ${added}${known > 0 ? `; ${known} had been submitted before` : ""}.`);
  });
}

function linesOf(task: string | undefined, { file, name = randomBytes(6).toString("hex") }: SubmitFlags): TaskLine[] {
  if (task !== undefined && file === undefined) return [{ name, task }];
  if (task === undefined && file !== undefined) return readTaskFile(file);
  throw new UsageError("Give either a task or --file");
}

function toTask({ name, task, ...own }: TaskLine, given: SubmitFlags): NewTask {
  const systemFile = own.system === undefined ? given.systemFile : undefined;
  const { cwd: workspace, ...flags } = mergeFlags({ ...given, ...own, systemFile }, undefined);
  resolveEndpoint({ ...endpointOptions(flags), needsKey: false });
  checkSandboxFlags({ ...flags, cwd: workspace });
  const [secret] = toSaved(taskRecipe.app, undefined, flags).withheld;
  if (secret) {
    const flag = secret === "header" ? "--header" : "--base-url";
    throw new UsageError(`This ${flag} may hold a secret, so it cannot be stored: give it to "fairlead worker"`);
  }
  const leaseMs = given.lease && given.lease * 1000;
  return { name, text: task, workspace, settings: flags, leaseMs, maxFailures: given.maxFailures };
}

function parseLease(text: string): number {
  const seconds = positiveInteger(text);
  if (seconds < 10 || seconds > 86_400) throw new InvalidArgumentError("Give 10 to 86400 seconds");
  return seconds;
}
