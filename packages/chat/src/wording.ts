// Words that several parts of the chat use.
export const QUEUED = "Queued: the model reads it when its pending calls have ended. Ctrl-C stops them.";

export function goOnWith(command: string): string {
  return `Go on with: ${command}`;
}
