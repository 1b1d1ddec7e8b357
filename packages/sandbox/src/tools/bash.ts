import type { Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { defineTool, type Tool, toolContent } from "@fairlead/tool-stream";
import { z } from "zod";
import type { Child, ChildExit } from "../child.ts";
import { errorCode } from "../errors.ts";
import type { Sandbox } from "../sandbox.ts";
import { HeadAndTail } from "./head-and-tail.ts";

const STOP_GRACE_MS = 1000;
const DRAIN_MS = 250;
const MAX_TIMER_MS = 2 ** 31 - 1;
// The command comes over descriptor 3, since an argument holds only 128 KiB. One pipe keeps stdout and stderr in order.
const BASH_SCRIPT = 'exec 2>&1; IFS= read -r -d "" -u 3 __command; exec 3<&-; eval "$__command"';
const SH_SCRIPT = 'exec 2>&1; __command=$(cat <&3); exec 3<&-; eval "$__command"';

export function bashTool(sandbox: Sandbox, limits: { timeoutMs: number; maxOutputBytes: number }): Tool {
  return defineTool({
    name: "bash",
    description:
      "Run a bash command in the workspace and return its output, stdout and stderr together. Each call is a new shell " +
      "with no stdin, and background processes end with the call. Files persist. Of long output, the start and end are kept.",
    input: z.object({
      command: z.string().refine((text) => !text.includes("\0"), "A command cannot hold a NUL character"),
      timeout: z
        .number()
        .positive()
        .optional()
        .describe(`In seconds. Default ${limits.timeoutMs / 1000}`),
    }),
    async execute({ command, timeout = limits.timeoutMs / 1000 }, { signal, progress }) {
      signal.throwIfAborted();
      const child = startShell(sandbox);
      child.pipe(3).end(command).resume();
      const output = new HeadAndTail(limits.maxOutputBytes);
      const decoder = new StringDecoder();
      const show = (text: string): void => (text ? progress(text) : undefined);
      for (const stream of [child.stdout, child.stderr]) {
        stream.on("data", (chunk: Buffer) => {
          output.push(chunk);
          show(decoder.write(chunk));
        });
      }

      let interruption: string | undefined;
      const interrupt = (why: string): void => {
        interruption ??= why;
        void child.stop({ graceMs: STOP_GRACE_MS });
      };
      const abort = (): void => interrupt("Aborted");
      const timer = setTimeout(interrupt, Math.min(timeout * 1000, MAX_TIMER_MS), `Timed out after ${timeout} s`);
      signal.addEventListener("abort", abort, { once: true });
      const exit = await child.exited;
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
      await Promise.all([drain(child.stdout), drain(child.stderr)]);
      child.pipe(3).destroy();
      show(decoder.end());

      const text = output.toString();
      const failure = interruption ?? describeFailure(exit);
      if (!failure) return text || "(no output)";
      return toolContent(`${text}${text === "" || text.endsWith("\n") ? "" : "\n"}[${failure}]`, { isError: true });
    },
  });
}

function startShell(sandbox: Sandbox): Child {
  const options = {
    stdio: ["ignore", "pipe", "pipe", "pipe"],
    env: { TERM: "dumb", PAGER: "cat", GIT_TERMINAL_PROMPT: "0" },
  } as const;
  try {
    return sandbox.spawn("bash", ["-c", BASH_SCRIPT, "bash"], options);
  } catch (error) {
    if (errorCode(error) !== "program_not_found") throw error;
    return sandbox.spawn("/bin/sh", ["-c", SH_SCRIPT], options);
  }
}

function describeFailure({ code, signal }: ChildExit): string | undefined {
  if (signal) return `Ended by ${signal}`;
  return code === 0 ? undefined : `Exit code ${code}`;
}

/** Without isolation, a process that left the group may hold the pipe for ever. */
function drain(stream: Readable): Promise<void> {
  return new Promise((resolve) => {
    if (stream.closed) return resolve();
    // The immediate lets a host that was stalled read what is waiting.
    const timer = setTimeout(() => setImmediate(() => stream.destroy()), DRAIN_MS);
    stream.once("close", () => {
      clearTimeout(timer);
      resolve();
    });
  });
}
