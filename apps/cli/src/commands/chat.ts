import type { Command } from "commander";
import { coding } from "../recipes.ts";
import { addNameFlags, addSessionFlags, type SessionFlags } from "../session/flags.ts";

export function addChat(program: Command): void {
  addNameFlags(addSessionFlags(program.command("chat"), "python"))
    .description("Talk with the agent. Typing in mid-run steers it; Ctrl-C aborts the turn, and a second one quits")
    .action(async (flags: SessionFlags) => {
      const { holdChat } = await import("../chat/hold-chat.ts");
      process.exitCode = await holdChat(flags, coding, "chat");
    });
}
