import type { Tool } from "@fairlead/tool-stream";
import type { ChildOptions, ChildResult, SessionToolContext } from "./host/options.ts";

const DESCRIPTION = `Gives a task to a sub-agent, and returns its answer. Use it for work that can be done apart from the rest.
The sub-agent sees nothing of this conversation, so put all that it needs into the prompt. Calls in one reply run at the same time, in the same folder, so do not give two of them the same files.`;

export interface SubagentToolOptions extends Omit<ChildOptions, "snapshots" | "hasBackgroundJobs"> {
  /** Default `task`. */
  name?: string;
  description?: string;
}

/** A tool that gives its `prompt` to a child session. The child has its parent's options, but for those given here. */
export function subagentTool(options: SubagentToolOptions = {}): Tool<SessionToolContext> {
  const { name = "task", description = DESCRIPTION, ...own } = options;
  return {
    name,
    description,
    inputSchema: {
      type: "object",
      properties: { prompt: { type: "string", description: "The whole task" } },
      required: ["prompt"],
    },
    parallel: true,
    idempotent: true,
    execute: async ({ prompt }, { runChild }) => answerOf(await runChild({ ...own, prompt: String(prompt) })),
  };
}

function answerOf({ reason, answer, error }: ChildResult): string {
  if (reason === "completed") return answer;
  const said = answer ? `\nIts last words were: ${answer}` : "";
  throw new Error(`The sub-agent did not finish (${error ?? reason}).${said}`);
}
