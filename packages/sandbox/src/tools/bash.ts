import { wholePath } from "@fairlead/internals";
import { defineTool, type Tool, toolContent } from "@fairlead/tool-stream";
import { z } from "zod";
import type { Sandbox } from "../sandbox.ts";
import { Command, describeExit, startInTurn, type Wait } from "./command.ts";
import type { WorkspaceFiles } from "./files.ts";
import { type JobOptions, Jobs } from "./jobs.ts";
import { SavedOutputs } from "./saved-output.ts";

interface BashLimits extends JobOptions {
  timeoutMs: number;
  maxTimeoutMs: number;
  maxOutputBytes: number;
  maxSavedOutputBytes: number;
}

interface Outcome {
  text: string;
  remarks: string[];
  isError: boolean;
}

interface Visit {
  stop?: boolean;
  wait: Wait | undefined;
}

export function bashTool(sandbox: Sandbox, limits: BashLimits, files: WorkspaceFiles): Tool {
  const saved = new SavedOutputs(sandbox, limits.maxSavedOutputBytes);
  const context = { sandbox, saved, seen: files.seen, maxOutputBytes: limits.maxOutputBytes };
  const jobs = new Jobs(context, limits);
  const maxSeconds = Math.max(limits.maxTimeoutMs, limits.timeoutMs) / 1000;
  return defineTool({
    name: "bash",
    description:
      "Run a bash command in the workspace and return its output, stdout and stderr together. Each call is a new shell " +
      "with no stdin, and its processes end with the call. Files persist. Of long output, the start and end are shown, and " +
      "the result names a file with the rest. For a server or other long work set `background`: that starts a job, which " +
      "later commands reach on localhost. Give `job` in place of `command` to get a job's new output, wait for it or stop it.",
    input: z.object({
      command: z
        .string()
        .refine((text) => !text.includes("\0"), "A command cannot hold a NUL character")
        .optional(),
      timeout: z
        .number()
        .positive()
        .optional()
        .describe(`In seconds, for a command or a wait. Default ${limits.timeoutMs / 1000}, at most ${maxSeconds}`),
      background: z.boolean().optional().describe("Start the command as a job, and return its id at once"),
      job: z.int().optional().describe("The id of a job"),
      until: z.string().max(1000).optional().describe("Wait until the job prints this exact text, or ends"),
      wait: z.boolean().optional().describe("Wait until the job ends"),
      stop: z.boolean().optional().describe("Stop the job"),
    }),
    writes: async () => ((await sandbox.tracesWrites()) ? [] : undefined),
    brief: (notes) => jobs.describeLost(notes),
    async execute(input, call) {
      const { signal, progress } = call;
      const onWrite = call.files?.willWrite && (await sandbox.tracesWrites()) ? call.files.willWrite : undefined;
      // Without tracing, the model's own changes to those files could not be told from others'.
      if (onWrite && call.notes && input.command) await files.showNamed(input.command, call);
      signal.throwIfAborted();
      const { command, job, background, stop, timeout = limits.timeoutMs / 1000 } = input;
      // Some models fill in every argument, with an empty value for those that they do not mean.
      const until = input.until || undefined;
      if (command && job) throw new TypeError("Give either command or job");
      if (command) refuseOriginal(command, sandbox);
      const wait = { ms: Math.min(timeout, maxSeconds) * 1000, signal, progress };
      const visitJob = async (id: number, how: Visit): Promise<Outcome> => {
        const found = jobs.get(id, call.notes);
        const visited = await visit(found, how);
        return { ...visited, remarks: [...visited.remarks, jobs.report(id, found, call.notes)] };
      };
      let outcome: Outcome;
      if (job) outcome = await visitJob(job, { stop, wait: until || input.wait ? { ...wait, until } : undefined });
      else if (command === undefined) throw new TypeError("Give a command, or the id of a job");
      else if (background) {
        const id = await jobs.start(command, onWrite, call.notes);
        outcome = await visitJob(id, { wait: until ? { ...wait, until } : undefined });
      } else if (until) throw new TypeError("until is for a job: set background too");
      else
        outcome = await run(
          await startInTurn(() => new Command(command, context, { isJob: false, onWrite }), signal),
          wait,
        );

      const { text, remarks, isError } = outcome;
      if (timeout > maxSeconds) remarks.unshift(`timeout is in seconds, and ${timeout} was capped at ${maxSeconds}`);
      const lines = remarks.map((remark) => `[${remark}]`).join("\n");
      const gap = text === "" || lines === "" || text.endsWith("\n") ? "" : "\n";
      const content = `${text}${gap}${lines}` || "(no output)";
      return isError ? toolContent(content, { isError }) : content;
    },
  });
}

/** The model may know the workspace by its original's path, which here would lead to the original itself. */
function refuseOriginal(command: string, { original, workspace = "" }: Sandbox): void {
  if (
    original === undefined ||
    !new RegExp(wholePath(original)).test(command.replace(new RegExp(wholePath(workspace), "g"), ""))
  )
    return;
  throw new Error(
    `The command was not run: you now work in ${workspace}, which is a copy of ${original}. Use relative paths`,
  );
}

async function run(command: Command, wait: Wait): Promise<Outcome> {
  const ending = await command.wait(wait);
  await command.stop(wait.progress);
  const { text, remarks } = command.read();
  const { exit } = command;
  if (ending === "ended" && exit?.code === 0) return { text, remarks, isError: false };
  const interruption = ending === "aborted" ? "Aborted" : `Timed out after ${wait.ms / 1000} s`;
  return { text, remarks: [...remarks, ending === "ended" && exit ? describeExit(exit) : interruption], isError: true };
}

/** A wait that is aborted or runs out leaves the job running. */
async function visit(job: Command, { stop, wait }: Visit): Promise<Outcome> {
  const wasRunning = !job.exit;
  // Progress is left out: the result holds earlier output too, and a viewer shows only one of the two.
  const quiet = (): void => {};
  const ending = wait && (await job.wait({ ...wait, progress: quiet }));
  if (stop && ending !== "aborted") await job.stop(quiet);
  const { text, remarks } = job.read();
  if (wait && ending === "timeout") remarks.push(`The wait timed out after ${wait.ms / 1000} s`);
  if (ending === "aborted") remarks.push("The wait was aborted");
  const isMissed = ending === "ended" && wait?.until !== undefined;
  if (isMissed) remarks.push("The job ended without printing that text");
  const hasFailed = job.exit !== undefined && job.exit.code !== 0 && !(stop && wasRunning);
  const isError = hasFailed || isMissed || ending === "timeout" || ending === "aborted";
  return { text, remarks, isError };
}
