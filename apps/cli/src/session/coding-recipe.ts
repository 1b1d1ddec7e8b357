import { workspaceTools } from "@fairlead/sandbox/tools";
import type { SessionRecipe } from "./recipe.ts";

// The harness adds the folder, the date and the project's instructions, in a form that `--replay` can ignore.
const SYSTEM = `You are a careful software engineer, working in the user's project folder.
Use the tools to look before you change anything, and check your work by running it. Paths are relative to that folder.
Commands may have no network and may see nothing outside the folder.
When a task is done, call submit with a short account of what you did and found. To ask the user something, reply in plain text.`;

/** The sessions of `run`, `chat`, `demo` and `worker`. */
export function codingRecipe(runner: SessionRecipe["runner"]): SessionRecipe {
  return {
    app: "run",
    system: SYSTEM,
    runner,
    equip: async ({ sandbox, mcpTools }) => [...workspaceTools(sandbox), ...(await mcpTools())],
  };
}
