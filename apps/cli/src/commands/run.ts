import type { Command } from "commander";
import { coding } from "../recipes.ts";
import { addNameFlags, addOutputFlags, addSessionFlags, type SessionFlags } from "../session/flags.ts";
import { runTask } from "../session/run-task.ts";

export function addRun(program: Command): void {
  addOutputFlags(addNameFlags(addSessionFlags(program.command("run"), "python", "Task")))
    .argument("<task>", "what the agent should do, in quotes; - reads it from stdin")
    .action(async (task: string, flags: SessionFlags) => {
      process.exitCode = await runTask(task, flags, coding, { hintsAtStdin: true });
    });
}
