import { addContinueFlag } from "../session/task-flags.ts";
import { addSessionFlags, type SessionFlags } from "@fairlead/cli-kit/session/flags";
import type { Command } from "commander";
import { runRecipe } from "../recipes.ts";

export function addChat(program: Command): void {
  addContinueFlag(addSessionFlags(program.command("chat")))
    .description("Talk with the agent. Typing in mid-run steers it; Ctrl-C aborts the turn, and a second one quits")
    .option("--session <name>", "a name to resume it by; one that exists goes on")
    .option("--python", "add a persistent Python shell to the tools")
    .action(async (flags: SessionFlags & { python?: true }) => {
      const { holdChat } = await import("../chat/hold-chat.ts");
      process.exitCode = await holdChat(flags, runRecipe(flags), "chat");
    });
}
