import type { Sandbox } from "@fairlead/sandbox";
import { workspaceTools } from "@fairlead/sandbox/tools";
import { runTool, type Tool } from "@fairlead/tool-stream";
import { safeText } from "@fairlead/cli-kit";
import { FILES_HEADING } from "./mentions.ts";
import type { Transcript } from "./transcript.ts";

const MAX_OUTPUT_BYTES = 16 * 1024;
const MAX_REPORTS = 5;
const TIMEOUT_MS = 600_000;
const REPORTS_HEADING = "\n\nBefore this message, I ran these commands myself:\n\n";

/** A message without the output and the files that went with it. */
export function typedPart(message: string): string {
  return message.split(REPORTS_HEADING, 1)[0]?.split(`\n${FILES_HEADING}`, 1)[0] ?? "";
}

/** The user's own commands, which run where the agent's do. Their output goes to the model with the next message. */
export class ShellCommands {
  readonly #transcript: Transcript;
  #reports: string[] = [];

  constructor(transcript: Transcript) {
    this.#transcript = transcript;
  }

  /** `typed` starts with `!`, or with `!!` to keep it from the model. */
  async run(typed: string, sandbox: Sandbox<string>, signal: AbortSignal): Promise<void> {
    const command = typed.replace(/^!!?/, "").trim();
    if (!command) return this.#transcript.line("Give a command after the !, as in !git status", "yellow");
    const limits = { timeoutMs: TIMEOUT_MS, maxOutputBytes: MAX_OUTPUT_BYTES, maxSavedOutputBytes: 0 };
    const [bash] = workspaceTools(sandbox, limits);
    const output = this.#transcript.add();
    const progress = (text: string): void => {
      if (output.text.length < MAX_OUTPUT_BYTES)
        this.#transcript.append(output, safeText(text.slice(0, MAX_OUTPUT_BYTES)));
    };
    const { content } = await runTool(bash as Tool, { command }, { signal, callId: "user", progress });
    signal.throwIfAborted();
    // The result has the end of long output, and the exit status.
    output.text = "";
    this.#transcript.append(output, safeText(content));
    if (!typed.startsWith("!!")) this.#reports = [...this.#reports, `$ ${command}\n${content}`].slice(-MAX_REPORTS);
  }

  /** Appends the output of recent `!` commands to a message. Each output is sent only once. */
  withReports(message: string): string {
    return this.#reports.length > 0 ? message + REPORTS_HEADING + this.#reports.splice(0).join("\n\n") : message;
  }
}
