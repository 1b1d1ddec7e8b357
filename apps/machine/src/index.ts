import { createProgram, runProgram } from "@fairlead/cli-kit";
import { addEval } from "./commands/eval.ts";
import { addExport } from "./commands/export.ts";
import { addInit } from "./commands/init.ts";
import { addOpen } from "./commands/open.ts";
import { addRuns } from "./commands/runs.ts";

const LINGER_MS = 3000;

/** Runs `fairlead machine ARGS`, and gives the exit status. It is the last thing that its process does. */
export async function main(args: string[]): Promise<number> {
  const program = createProgram("fairlead machine")
    .usage("NAME_OR_FILE [options] | COMMAND")
    .description(
      "Opens a machine, an agent defined in one file, in pi's terminal UI, and keeps each exchange as a run.",
    );
  for (const add of [addOpen, addInit, addRuns, addEval, addExport]) add(program);
  const status = await runProgram(program, args.length > 0 ? args : ["--help"]);
  // A machine's module may keep a timer or a connection open, and has no hook in which to close it.
  setTimeout(() => process.exit(status), LINGER_MS).unref();
  return status;
}
