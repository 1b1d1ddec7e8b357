import type { SessionRecipe } from "../recipes.ts";
import type { SessionFlags } from "../session/flags.ts";
import { lineChat } from "./line-chat.ts";

/** Holds a conversation, and gives the exit status. `command` is the one that leads back to it, such as `chat`. */
export async function holdChat(flags: SessionFlags, recipe: SessionRecipe, command: string): Promise<number> {
  const hasScreen = process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== "dumb";
  if (!hasScreen) return lineChat(flags, recipe, command);
  const { terminalChat } = await import("./terminal-chat.ts");
  return terminalChat(flags, recipe, command);
}
