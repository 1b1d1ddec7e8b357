import { createProgram, runProgram } from "@fairlead/cli-kit";
import { addSubmit } from "./submit.ts";
import { addTasks } from "./tasks.ts";
import { addWorker } from "./worker.ts";

/** Runs `fairlead submit`, `worker` or `tasks`, whichever `args` starts with, and gives its exit status. */
export function main(args: string[]): Promise<number> {
  const program = createProgram("fairlead");
  for (const add of [addSubmit, addWorker, addTasks]) add(program);
  return runProgram(program, args);
}
