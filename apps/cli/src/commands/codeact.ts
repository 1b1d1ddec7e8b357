import { UsageError } from "@fairlead/cli-kit";
import { codeactRecipe } from "../python/codeact-recipe.ts";
import { addContinueFlag, addTaskFlags } from "../session/task-flags.ts";
import { addOutputFlags, addSessionFlags, type SessionFlags } from "@fairlead/cli-kit/session/flags";
import { runTask } from "../session/run-task.ts";
import { liveRunnerCommand } from "@fairlead/live-runner";
import type { Command } from "commander";
import { addPythonFlags, settingsFromFlags } from "../python/flags.ts";
import { withImagesByDefault } from "../python/images.ts";
import { SERVER_FLAGS, serveMcp } from "../python/serve-mcp.ts";
import { chat } from "./chat.ts";

export function addCodeact(parent: Command): void {
  const program = addSessionFlags(addPythonFlags(parent.command("codeact")));
  const forBoth = [...program.options];
  const forTasks = addOutputFlags(addTaskFlags(program)).options.filter((option) => !forBoth.includes(option));
  addContinueFlag(program)
    .description("Do a task, or talk, with Python as the agent's only action")
    .argument(
      "[task]",
      "what the agent should do, in quotes; - reads it from stdin. With none, a terminal gets a conversation",
    )
    .option("--session <name>", "a name to resume it by; one that exists goes on")
    .option("--no-images", "the model takes text only, so figures are saved but not shown to it")
    .option("--mcp", "do no task, and serve the Python shell to an MCP client over stdio")
    .action(async (task: string | undefined, flags: SessionFlags & { mcp?: true }, { options }: Command) => {
      if (flags.mcp) {
        const stray = options.find(
          (option) => option.attributeName() in flags && !SERVER_FLAGS.includes(option.attributeName()),
        );
        if (task === undefined && !stray) return serveMcp(flags);
        throw new UsageError(`With --mcp the client runs the agent, so leave out ${stray?.long ?? "the task"}`);
      }
      const recipe = { ...codeactRecipe(liveRunnerCommand), settings: settingsFromFlags(flags) };
      if (task !== undefined) {
        process.exitCode = await runTask(task, await withImagesByDefault(flags), recipe, { hintsAtStdin: true });
        return;
      }
      if (!process.stdin.isTTY) throw new UsageError("Give a task in quotes, or --mcp; see --help");
      const stray = forTasks.find((option) => option.attributeName() in flags);
      if (stray) throw new UsageError(`${stray.long} needs a task: give one in quotes`);
      process.exitCode = await chat(await withImagesByDefault(flags), recipe, "codeact");
    });
}
