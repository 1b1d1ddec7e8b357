import type { Tool } from "@fairlead/tool-stream";
import type { ChildOptions, ChildRequest, ChildResult, SessionToolContext } from "./host/options.ts";

const DESCRIPTION = `Gives a task to a sub-agent, and returns its answer. Use it for work that can be done apart from the rest.
The sub-agent sees nothing of this conversation, so put all that it needs into the prompt. Calls in one reply run at the same time, in the same folder, so do not give two of them the same files.`;
const OWN_FILES =
  "Gives the sub-agent a private copy of the folder. You get its changes as a patch, and decide whether to apply it";

export interface SubagentToolOptions extends Omit<ChildOptions, "snapshots"> {
  /** Default `task`. */
  name?: string;
  description?: string;
  /** Lets the model give a child files of its own, with the argument `ownFiles`. `@fairlead/harness` makes this. */
  ownFiles?: {
    equip: NonNullable<ChildRequest["equip"]>;
    /** Gives a text for the parent's model about what the child changed. */
    report(this: void, child: ChildResult): Promise<string>;
  };
}

/** A tool that gives its `prompt` to a child session. The child has its parent's options, but for those given here. */
export function subagentTool(options: SubagentToolOptions = {}): Tool<SessionToolContext> {
  const { name = "task", description = DESCRIPTION, ownFiles, ...own } = options;
  return {
    name,
    description,
    inputSchema: {
      type: "object",
      properties: {
        prompt: { type: "string", description: "The whole task" },
        ...(ownFiles && { ownFiles: { type: "boolean", description: OWN_FILES } }),
      },
      required: ["prompt"],
    },
    parallel: true,
    idempotent: true,
    writes: () => [],
    async execute(input, { runChild }) {
      const copy = input.ownFiles === true ? ownFiles : undefined;
      const child = await runChild({ ...own, prompt: String(input.prompt), equip: copy?.equip });
      const changes = copy ? `\n\n${await copy.report(child)}` : "";
      if (child.reason === "completed") return child.answer + changes;
      const said = child.answer ? `\nIts last words were: ${child.answer}` : "";
      throw new Error(`The sub-agent did not finish (${child.error ?? child.reason}).${said}${changes}`);
    },
  };
}
