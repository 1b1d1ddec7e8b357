import { once } from "node:events";
import { jsonLine, oneLine, positiveInteger } from "@fairlead/cli-kit";
import { table } from "@fairlead/cli-kit/table";
import type { Store } from "@fairlead/durable-outbox";
import type { Fleet, Task, TaskStatus } from "@fairlead/fleet";
import { inspectSession } from "@fairlead/live-session/host";
import { EventPrinter, exitStatus } from "@fairlead/terminal";
import { type Command, Option } from "commander";
import { answerTask } from "../fleet/answer-task.ts";
import { STATE_FLAG, withFleet } from "../fleet/connect.ts";
import { describeWaits } from "../fleet/describe-waits.ts";
import { apply, diff, type FileFlags } from "../fleet/task-files.ts";
import { printResult, printWaiting } from "../session/run-task.ts";

const STATUSES: TaskStatus[] = [
  "queued",
  "running",
  "waiting",
  "completed",
  "aborted",
  "turn_limit",
  "budget",
  "parked",
];

interface Flags {
  state?: string;
  json?: boolean;
}

export function addTasks(program: Command): void {
  const tasks = program.command("tasks");
  const add = (name: string, description: string): Command =>
    tasks
      .command(name, { isDefault: name === "list" })
      .description(description)
      .option(...STATE_FLAG);

  add("list", "List tasks, newest first")
    .addOption(new Option("--status <status>", "only these").choices(STATUSES))
    .option("--limit <n>", "how many", positiveInteger, 50)
    .option("--json", "print one JSON object a line, with the result")
    .action((flags: ListFlags) => withFleet(flags, (fleet) => list(fleet, flags)));
  add("follow", "Show a task's events until it ends or waits, and exit as run does")
    .argument("<name>")
    .option("--json", "print one JSON event a line")
    .action((name: string, flags: Flags) => withFleet(flags, (fleet, { store }) => follow(fleet, store, name, flags)));
  add("steer", "Send a message to a task. One that has ended goes on")
    .argument("<name>")
    .argument("<message>")
    .option("--id <id>", "makes the command safe to repeat: the session takes one message for each id")
    .action((name: string, message: string, flags: Flags & { id?: string }) =>
      withFleet(flags, (fleet) => fleet.steer(name, message, { id: flags.id })),
    );
  const addAnswer = (verb: string, description: string): Command =>
    add(verb, description)
      .argument("<name>")
      .argument("[id]", "the call, as it was shown (default: the one that waits now)")
      .option("--all", "answer every wait that is open now")
      .option("--json", "print one JSON object for each wait")
      .action((name: string, id: string | undefined, flags: Flags & { all?: boolean; reason?: string }) => {
        const request = { name, id, all: flags.all, answer: verb === "approve" || flags.reason || false };
        return answerTask(request, flags);
      });
  addAnswer("approve", "Allow the call that a task waits at, and queue the task again");
  addAnswer("deny", "Refuse the call that a task waits at, and queue the task again").option(
    "--reason <text>",
    "tell the model why",
  );
  for (const [verb, description, work] of [
    ["diff", "Print a patch of what a --snapshot task has changed in its copy", diff],
    ["apply", "Merge those changes into your folder", apply],
  ] as const) {
    const command = add(verb, description)
      .argument("<name>")
      .option("--cwd <dir>", "your folder (default: the one that was submitted)")
      .option("--json", "print the changed files as JSON")
      .action((name: string, flags: Flags & FileFlags) => withFleet(flags, (fleet) => work(fleet, name, flags)));
    if (verb === "diff") continue;
    command
      .option("--dry-run", "list the files that would change, and what is in the way")
      .option("--partial", "leave the files that are in the way, and do the rest")
      .option("--undo", "take back the last apply to that folder");
  }
  for (const [verb, description] of [
    ["abort", "Stop tasks, whether queued, running or waiting"],
    ["retry", "Queue parked tasks again"],
    ["remove", "Remove tasks, their sessions and their stored files for good"],
  ] as const) {
    add(verb, description)
      .argument("<names...>")
      .action((names: string[], flags: Flags) =>
        withFleet(flags, async (fleet) => {
          // Check every name first, so that one mistyped name changes no task.
          for (const name of names) await fleet.get(name);
          for (const name of new Set(names)) await fleet[verb](name);
        }),
      );
  }
}

type ListFlags = Flags & { status?: TaskStatus; limit: number };

async function list(fleet: Fleet, { status, limit, json }: ListFlags): Promise<void> {
  const found = await fleet.list({ status, limit: limit + 1 });
  if (found.length > limit) console.error(`There are more than ${limit}; raise --limit to see them.`);
  const shown = found.slice(0, limit);
  if (json) for (const task of shown) process.stdout.write(jsonLine(task));
  else if (shown.length === 0) console.error("There are no tasks.");
  else printTable(shown);
}

function printTable(tasks: Task[]): void {
  const rows = tasks.map(({ name, status, worker = "", problem = "", waits }) => [
    name,
    status,
    worker,
    waits ? describeWaits(waits) : problem,
  ]);
  rows.unshift(["NAME", "STATUS", "WORKER", tasks.some(({ waits }) => waits) ? "PROBLEM OR WAIT" : "PROBLEM"]);
  console.log(table(rows));
}

async function follow(fleet: Fleet, store: Store, name: string, { json, state }: Flags): Promise<void> {
  const readerLeft = new AbortController();
  const { signal } = readerLeft;
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => readerLeft.abort());
  const printer = new EventPrinter({ stream: process.stderr, showsUserMessages: true });
  try {
    for await (const event of fleet.follow(name, { signal })) {
      if (json) process.stdout.write(jsonLine(event));
      else if (event.type !== "result" && event.type !== "waiting") printer.print(event);
      if (process.stdout.writableNeedDrain) await once(process.stdout, "drain", { signal });
    }
  } catch (error) {
    if (signal.aborted) return;
    throw error;
  }
  const { status, result, problem } = await fleet.get(name);
  if (status === "waiting") {
    process.exitCode = printWaiting(name, (await inspectSession(store, name))?.waits ?? [], { json, printer, state });
    return;
  }
  if (result && !json) printResult(result, { printer });
  else if (!result || problem)
    console.error(`fairlead: ${oneLine(`"${name}" is ${status}${problem ? `: ${problem}` : ""}`)}`);
  process.exitCode = result ? exitStatus(result) : status === "aborted" ? 130 : 1;
}
