import { lineChat } from "./line-chat.ts";
import type { ChatSource } from "./source.ts";

export type { ChatHooks, ChatSession, ChatSource } from "./source.ts";

/** Holds a conversation on this process's stdin and stdout, and gives the exit status. */
export async function holdChat(source: ChatSource): Promise<number> {
  const hasScreen = process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== "dumb";
  if (!hasScreen) return lineChat(source);
  const { terminalChat } = await import("./terminal-chat.ts");
  return terminalChat(source);
}
