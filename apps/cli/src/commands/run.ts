import { addOutputFlags, addSessionFlags, codingRecipe, runTask, type SessionFlags } from "@fairlead/cli-kit/session";
import type { Command } from "commander";

export function addRun(program: Command): void {
  addOutputFlags(addSessionFlags(program.command("run")))
    .description("Do one task in a folder")
    .argument("<task>", "what the agent should do, in quotes")
    .option("--session <name>", "a name to resume it by; one that exists goes on")
    .action(async (task: string, flags: SessionFlags) => {
      process.exitCode = await runTask(task, flags, codingRecipe);
    });
}
