// Words that several parts of the chat use.
import { oneLine } from "../terminal/safe-text.ts";

export const QUEUED = "Queued: the model reads it when its pending calls have ended. Ctrl-C stops them.";

export function goOnWith(command: string, name: string): string {
  return `Go on with: ${command} --session ${shellWord(name)}`;
}

export function shellWord(text: string): string {
  return /^[\w./@:+-]+$/.test(text) ? text : `'${oneLine(text).replaceAll("'", "'\\''")}'`;
}
