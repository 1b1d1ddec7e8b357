import type { Child, Sandbox } from "@fairlead/sandbox";
import { workspaceTools } from "@fairlead/sandbox/tools";
import { defineTool, runTool, type Tool } from "@fairlead/tool-stream";
import { z } from "zod";

/** Very long, since the person who typed the command can stop it. */
const TIMEOUT_SECONDS = 24 * 3600;

/** `!cmd`, run as the model's `bash` runs it. Its output is its progress, and its result the exit status. */
export function shellAction(sandbox: Sandbox): Tool {
  return defineTool({
    name: "shell",
    description: "",
    input: z.object({ command: z.string() }),
    async execute({ command }, context) {
      // The tool's result is text for a model, so the status is taken from the shell that it starts.
      let shell: Child | undefined;
      const watched: Sandbox = { ...sandbox, spawn: (...given) => (shell = sandbox.spawn(...given)) };
      const bash = workspaceTools(watched).find(({ name }) => name === "bash") as Tool;
      const { content } = await runTool(bash, { command, timeout: TIMEOUT_SECONDS }, context);
      const exit = await shell?.exited;
      if (typeof exit?.code === "number") return exit.code;
      context.progress(`${exit ? `[Ended by ${exit.signal}]` : content}\n`);
      return 1;
    },
  });
}
