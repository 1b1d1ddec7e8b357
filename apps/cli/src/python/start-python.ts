import { createHash } from "node:crypto";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Settings } from "@fairlead/cli-kit";
import { type Figure, type PythonTool, pythonTool, type PythonToolOptions } from "@fairlead/kernel-bridge";
import type { Sandbox } from "@fairlead/sandbox";
import type { Tool, ToolFiles } from "@fairlead/tool-stream";

const SAVE_TIMEOUT_MS = 10_000;

interface PythonContext {
  sandbox: Sandbox<string>;
  settings: Settings;
  isResumed: boolean;
  tracesWrites?: boolean;
  /** Registers something to close after the session. */
  own(resource: AsyncDisposable): void;
}

/** The `python` tool, with `tools` inside. It is started here, so that a missing interpreter costs no model call. */
export async function startPython(context: PythonContext, tools: readonly Tool<never>[]): Promise<PythonTool> {
  const { sandbox, settings, isResumed } = context;
  const python = pythonTool({
    sandbox,
    // Inside a session, their context comes from the session's `callTool`.
    tools: tools as PythonToolOptions["tools"],
    python: settings.interpreter,
    packages: settings.packages,
    timeoutMs: settings.cellTimeoutMs,
    maxMemoryBytes: settings.maxShellBytes,
    isResumed,
    onFigure: (figure, files) => saveFigure(figure, { sandbox, files }, settings.figures ?? "figures"),
  });
  context.own(python);
  await python.start({ tracesWrites: context.tracesWrites });
  return python;
}

/** Written from inside the sandbox, so that a link in the workspace cannot lead the host's write out of it. */
async function saveFigure(
  { bytes, extension }: Figure,
  { sandbox, files }: { sandbox: Sandbox; files: ToolFiles | undefined },
  folder: string,
): Promise<string> {
  const path = join(folder, `${createHash("sha256").update(bytes).digest("hex").slice(0, 10)}.${extension}`);
  await files?.willWrite?.({ action: "change", path });
  const writer = sandbox.spawn("/bin/sh", ["-c", 'mkdir -p -- "$0" && cat > "$1"', folder, path]);
  const timer = setTimeout(() => writer.kill("SIGKILL"), SAVE_TIMEOUT_MS);
  writer.stdin.end(bytes);
  const [complaint, { code }] = await Promise.all([text(writer.stderr), writer.exited]).finally(() =>
    clearTimeout(timer),
  );
  if (code !== 0) throw new Error(complaint.trim() || `writing ${path} did not finish`);
  return path;
}
