import { addContinueFlag, addTaskFlags } from "../session/task-flags.ts";
import { addOutputFlags, addSessionFlags, type SessionFlags } from "@fairlead/cli-kit/session/flags";
import { runTask } from "../session/run-task.ts";
import type { Command } from "commander";
import { runRecipe } from "../recipes.ts";

export function addRun(program: Command): void {
  addContinueFlag(addOutputFlags(addTaskFlags(addSessionFlags(program.command("run")))))
    .description("Do one task in a folder")
    .argument("<task>", "what the agent should do, in quotes; - reads it from stdin")
    .option("--session <name>", "a name to resume it by; one that exists goes on")
    .option("--python", "add a persistent Python shell to the tools")
    .action(async (task: string, flags: SessionFlags & { python?: true }) => {
      process.exitCode = await runTask(task, flags, runRecipe(flags), { hintsAtStdin: true });
    });
}
