// What a session needs in order to work in a folder that is made anew whenever a worker takes it up.
import type { EquipContext } from "@fairlead/harness";
import { workspaceTools } from "@fairlead/sandbox/tools";
import { runTool, type Tool } from "@fairlead/tool-stream";

const MAX_SETUP_OUTPUT_BYTES = 2000;

export const COPY_BRIEFING = `The project folder is a private copy, without .git and without the files and folders that git ignores. The user gets what you change in it as a patch, so do not commit.
The copy may be made anew between two calls. Ignored folders and files over 100 MiB are then lost, so keep no result in them.`;

export function failedSetupBriefing(command: string): string {
  return `This copy was made anew, and its set-up command failed, perhaps through a change of yours. Ignored folders may be missing. If you need them, mend the cause and run it again: ${command}`;
}

/** Gives the problem, if the command failed. */
export async function setUpCopy(
  { sandbox, signal = new AbortController().signal }: EquipContext,
  command: string,
  timeoutSeconds = 600,
): Promise<string | undefined> {
  const timeoutMs = timeoutSeconds * 1000;
  const limits = { timeoutMs, maxTimeoutMs: timeoutMs, maxOutputBytes: MAX_SETUP_OUTPUT_BYTES, maxSavedOutputBytes: 0 };
  const [bash] = workspaceTools(sandbox, limits);
  const { isError, content } = await runTool(bash as Tool, { command }, { signal, callId: "setup", progress() {} });
  signal.throwIfAborted();
  return isError ? `Its --setup failed: ${content}` : undefined;
}
