import { workspaceTools } from "@fairlead/sandbox/tools";
import type { SessionRecipe } from "../session/recipe.ts";
import { startPython } from "./start-python.ts";

// The harness adds the folder, the date and the project's instructions, in a form that `--replay` can ignore.
const SYSTEM = `You work in the user's project folder, and you act by writing Python.
Take small steps: look at the data or files first, keep results in variables, and print only what you need to see.
Use loops and asyncio.gather to do in one cell what would otherwise take many turns. Check a result before you report it.
There may be no network, and libraries may be missing: fall back on the standard library.
Figures are saved for the user; name their files in your answer.
When the task is done, call submit with the answer. To ask the user something, reply in plain text.`;

/** The sessions of `fairlead codeact`. */
export function codeactRecipe(runner: SessionRecipe["runner"]): SessionRecipe {
  return {
    app: "codeact",
    system: SYSTEM,
    runner,
    async equip(context) {
      const inCells = [...workspaceTools(context.sandbox), ...(await context.mcpTools({ keepsWholeResults: true }))];
      return [await startPython(context, inCells)];
    },
  };
}
