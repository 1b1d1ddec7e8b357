// Words that several parts of the chat use.
import { commandFor, type PlaceFlags } from "../session/commands.ts";

export const QUEUED = "Queued: the model reads it when its pending calls have ended. Ctrl-C stops them.";

/** `program` is the command that holds the chat, such as `codeact`. */
export function goOnWith(program: string, name: string, flags: PlaceFlags, cwd?: string): string {
  return `Go on with: ${commandFor([program, "--session", name, ...(cwd ? ["--cwd", cwd] : [])], [], flags)}`;
}
