import { once } from "node:events";
import { jsonLine, oneLine, positiveInteger } from "@fairlead/cli-kit";
import { EventPrinter, exitStatus, printResult } from "@fairlead/cli-kit/session";
import type { Fleet, Task, TaskStatus } from "@fairlead/fleet";
import { type Command, Option } from "commander";
import { STATE_FLAG, withFleet } from "./connect.ts";

const STATUSES: TaskStatus[] = ["queued", "running", "completed", "aborted", "turn_limit", "budget", "parked"];

interface Flags {
  state?: string;
  json?: boolean;
}

export function addTasks(program: Command): void {
  const tasks = program.command("tasks").description("List, follow, steer, abort, retry or remove the workers' tasks");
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
  add("follow", "Show a task's events until it ends, and exit as run does")
    .argument("<name>")
    .option("--json", "print one JSON event a line")
    .action((name: string, flags: Flags) => withFleet(flags, (fleet) => follow(fleet, name, flags)));
  add("steer", "Send a message to a task. One that has ended goes on")
    .argument("<name>")
    .argument("<message>")
    .option("--id <id>", "makes the command safe to repeat: the session takes one message for each id")
    .action((name: string, message: string, flags: Flags & { id?: string }) =>
      withFleet(flags, (fleet) => fleet.steer(name, message, { id: flags.id })),
    );
  for (const [verb, description] of [
    ["abort", "Stop tasks, whether queued or running"],
    ["retry", "Queue parked tasks again"],
    ["remove", "Remove tasks and their sessions for good"],
  ] as const) {
    add(verb, description)
      .argument("<names...>")
      .action((names: string[], flags: Flags) =>
        withFleet(flags, async (fleet) => {
          // A mistyped name changes nothing.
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
  const rows = tasks.map(({ name, status, worker = "", problem = "" }) => [name, status, worker, problem].map(oneLine));
  rows.unshift(["NAME", "STATUS", "WORKER", "PROBLEM"]);
  const widths = [0, 1, 2].map((column) => rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0));
  for (const row of rows)
    console.log(
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    );
}

async function follow(fleet: Fleet, name: string, { json }: Flags): Promise<void> {
  const readerLeft = new AbortController();
  const { signal } = readerLeft;
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => readerLeft.abort());
  const printer = new EventPrinter({ stream: process.stderr, showsUserMessages: true });
  try {
    for await (const event of fleet.follow(name, { signal })) {
      if (json) process.stdout.write(jsonLine(event));
      else if (event.type !== "result") printer.print(event);
      if (process.stdout.writableNeedDrain) await once(process.stdout, "drain", { signal });
    }
  } catch (error) {
    if (signal.aborted) return;
    throw error;
  }
  const { status, result, problem } = await fleet.get(name);
  if (result && !json) printResult(result, { printer });
  else if (!result || problem)
    console.error(`fairlead: ${oneLine(`"${name}" is ${status}${problem ? `: ${problem}` : ""}`)}`);
  process.exitCode = result ? exitStatus(result) : status === "aborted" ? 130 : 1;
}
