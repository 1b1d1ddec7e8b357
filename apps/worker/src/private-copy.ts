// What a session needs in order to work in a folder that is made anew, under another path, whenever a worker takes it up.
import { parseSaved } from "@fairlead/cli-kit/session";
import type { Store } from "@fairlead/durable-outbox";
import type { EquipContext } from "@fairlead/harness";
import { readSession } from "@fairlead/live-session/host";
import { workspaceTools } from "@fairlead/sandbox/tools";
import { runTool, type Tool } from "@fairlead/tool-stream";

const MAX_SETUP_OUTPUT_BYTES = 2000;

export const COPY_BRIEFING = `The project folder is a private copy, without .git and without the folders that .gitignore names. The user gets what you change in it as a patch, so do not commit.
The copy may be made anew under another path between two calls. Ignored folders and files over 100 MiB are then lost, so keep no result in them.`;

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

export async function earlierCopies(store: Store, name: string, signal: AbortSignal): Promise<string[]> {
  const folders = new Set<string>();
  for await (const event of readSession(store, name, { signal })) {
    const folder = event.type === "session_opened" && parseSaved(event.metadata)?.flags.cwd;
    if (folder) folders.add(folder);
  }
  return [...folders];
}

/** Replaces earlier copies' paths in a tool's input. The model keeps using them, and an approved call may hold one. */
export function redirected<Context>(tool: Tool<Context>, earlier: string[], workspace: string): Tool<Context> {
  const move = (_key: string, value: unknown): unknown =>
    typeof value === "string" ? earlier.reduce((text, old) => text.replaceAll(old, () => workspace), value) : value;
  return {
    ...tool,
    execute: (input, context) => tool.execute(JSON.parse(JSON.stringify(input), move) as typeof input, context),
  };
}
