import { describeIssues } from "@fairlead/internals";
import type { Tool } from "@fairlead/tool-stream";
import { z } from "zod";
import { invalid } from "./errors.ts";
import type { Sandbox } from "./sandbox.ts";
import { bashTool } from "./tools/bash.ts";
import { editTool, writeTool } from "./tools/change.ts";
import { WorkspaceFiles } from "./tools/files.ts";
import { readTool } from "./tools/read.ts";
import { SandboxView } from "./tools/view.ts";

const limitsSchema = z.object({
  timeoutMs: z.number().positive().default(600_000),
  maxTimeoutMs: z.number().positive().default(3_600_000),
  maxJobs: z.int().positive().default(8),
  maxSavedOutputBytes: z
    .int()
    .nonnegative()
    .default(16 * 1024 * 1024),
  maxOutputBytes: z
    .int()
    .min(16)
    .default(50 * 1024),
  maxImageBytes: z
    .int()
    .positive()
    .default(3.75 * 1024 * 1024),
  maxEditBytes: z
    .int()
    .positive()
    .default(64 * 1024 * 1024),
});

export interface WorkspaceToolOptions {
  /** For a command that names no timeout of its own. Default 10 minutes. */
  timeoutMs?: number;
  /** The longest timeout that a call may name, unless `timeoutMs` is longer. Default 1 hour. */
  maxTimeoutMs?: number;
  /** Background jobs that may run at once. Default 8. */
  maxJobs?: number;
  /** Called as each background job starts, with a promise of its end. */
  onJob?(this: void, ended: Promise<void>): void;
  /** How much of a command's output is kept in a file, when it is too long to show. Default 16 MiB; 0 keeps none. */
  maxSavedOutputBytes?: number;
  /** The most text in one result of `bash` or `read`. Default 50 KiB. */
  maxOutputBytes?: number;
  /** The largest image that `read` returns. Default 3.75 MiB, which is 5 MiB as base64. */
  maxImageBytes?: number;
  /** The largest file that `edit` changes. Default 64 MiB. */
  maxEditBytes?: number;
}

/**
 * `bash`, `read`, `write` and `edit` over the sandbox's workspace.
 *
 * - `bash` streams a command's output. Of long output it gives the start and end, and names a file with the rest; those
 *   of the latest 16 commands are kept. The command's processes end with the call, unless it is a `background` job. A
 *   later call reads a job's output, waits for a text or its end, or stops it. The latest 32 jobs that ended can still
 *   be read. After a resume, the model is told which are gone.
 * - `read` gives pages of up to 2,000 lines, or a PNG, JPEG, GIF or WebP image.
 * - `write` replaces a file atomically. It keeps the mode, CRLF line endings, a byte order mark and UTF-16. Other
 *   encodings become UTF-8, and other hard links keep the old content.
 * - `edit` replaces one unique match, using the file's line endings, and changes no other byte. It refuses UTF-16.
 *
 * In a session, `write` and `edit` refuse a file that someone else has changed since the model saw it. If no file has
 * the given name, and exactly one differs only in its kind of space, quote, dash or accent, `read` and `edit` use that
 * one. Without isolation, the file tools see the workspace, the grants and `tempDir`, and refuse paths and links that
 * lead elsewhere.
 */
export function workspaceTools(sandbox: Sandbox, options: WorkspaceToolOptions = {}): Tool[] {
  if (sandbox.workspace === undefined) {
    throw invalid("Workspace tools need a workspace. Pass one to createSandbox");
  }
  const { data: limits, error } = limitsSchema.safeParse(options);
  if (error) throw invalid(describeIssues(error), { cause: error });
  const files = new WorkspaceFiles(new SandboxView(sandbox, sandbox.workspace), sandbox.checkWrite);
  const bash = bashTool(sandbox, { ...limits, onJob: options.onJob }, files);
  return [bash, readTool(files, limits), writeTool(files, sandbox.secrets), editTool(files, limits)].map((tool) =>
    sandbox.masked(tool),
  );
}
