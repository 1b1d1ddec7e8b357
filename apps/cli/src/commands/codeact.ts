import { UsageError } from "@fairlead/cli-kit";
import type { Command } from "commander";
import { withImagesByDefault } from "../python/images.ts";
import { isServerFlag, serveMcp } from "../python/serve-mcp.ts";
import { codeact } from "../recipes.ts";
import { addNameFlags, addOutputFlags, addSessionFlags, type SessionFlags } from "../session/flags.ts";
import { runTask } from "../session/run-task.ts";
import { chat } from "./chat.ts";

const FOR_TASKS = ["--check", "--ask-later", "--json"];

export function addCodeact(parent: Command): void {
  addNameFlags(addOutputFlags(addSessionFlags(parent.command("codeact"), "Python", "Task")))
    .argument(
      "[task]",
      "what the agent should do, in quotes; - reads it from stdin. With none, a terminal gets a conversation",
    )
    .option("--mcp", "do no task, and serve the Python shell to an MCP client over stdio")
    .action(async (task: string | undefined, flags: SessionFlags & { mcp?: true }, { options }: Command) => {
      const given = options.filter((option) => option.attributeName() in flags);
      if (flags.mcp) {
        const stray = given.find((option) => !isServerFlag(option.attributeName()));
        if (task === undefined && !stray) return serveMcp(flags);
        throw new UsageError(`With --mcp the client runs the agent, so leave out ${stray?.long ?? "the task"}`);
      }
      if (task !== undefined) {
        process.exitCode = await runTask(task, await withImagesByDefault(flags), codeact, { hintsAtStdin: true });
        return;
      }
      if (!process.stdin.isTTY) throw new UsageError("Give a task in quotes, or --mcp; see --help");
      const stray = given.find(
        ({ helpGroupHeading, long = "" }) => helpGroupHeading === "Task:" || FOR_TASKS.includes(long),
      );
      if (stray) throw new UsageError(`${stray.long} needs a task: give one in quotes`);
      process.exitCode = await chat(await withImagesByDefault(flags), codeact, "codeact");
    });
}
