import { createProgram, runProgram } from "@fairlead/cli-kit";
import { addEval } from "./commands/eval.ts";
import { addExport } from "./commands/export.ts";
import { addInit } from "./commands/init.ts";
import { addOpen } from "./commands/open.ts";
import { addRuns } from "./commands/runs.ts";

/** Runs `fairlead machine ARGS`, and gives the exit status. */
export async function main(args: string[]): Promise<number> {
  const program = createProgram("fairlead machine")
    .usage("NAME_OR_FILE [options] | COMMAND")
    .description(
      "Opens a machine, an agent defined in one file, in pi's terminal UI, and keeps each exchange as a run.",
    );
  for (const add of [addOpen, addInit, addRuns, addEval, addExport]) add(program);
  return runProgram(program, args.length > 0 ? args : ["--help"]);
}
