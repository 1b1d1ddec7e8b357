import type { Settings } from "@fairlead/cli-kit";
import type { McpChoices } from "@fairlead/cli-kit/mcp";
import type { EquipContext } from "@fairlead/harness";
import { workspaceTools } from "@fairlead/sandbox/tools";
import type { Tool } from "@fairlead/tool-stream";

/** What makes one command's sessions differ from another's. */
export interface SessionRecipe {
  /** Stored with the session. */
  app: "run" | "codeact";
  /** The default system prompt. The harness adds the folder, the date and the project's instructions. */
  system: string;
  equip(context: RecipeContext): Promise<Tool[]>;
}

export interface RecipeContext extends EquipContext {
  settings: Settings;
  /** Starts the servers of `--mcp-config`, which then close with the session. */
  mcpTools(this: void, choices?: McpChoices): Promise<Tool[]>;
}

export const coding: SessionRecipe = {
  app: "run",
  system: `You are a careful software engineer, working in the user's project folder.
Use the tools to look before you change anything, and check your work by running it. Paths are relative to that folder.
Commands may have no network and may see nothing outside the folder.
When a task is done, call submit with a short account of what you did and found. To ask the user something, reply in plain text.`,
  async equip(context) {
    const tools = [...workspaceTools(context.sandbox), ...(await context.mcpTools())];
    return context.settings.python ? [...tools, await python(context, tools)] : tools;
  },
};

export const codeact: SessionRecipe = {
  app: "codeact",
  system: `You work in the user's project folder, and you act by writing Python.
Take small steps: look at the data or files first, keep results in variables, and print only what you need to see.
Use loops and asyncio.gather to do in one cell what would otherwise take many turns. Check a result before you report it.
There may be no network, and libraries may be missing: fall back on the standard library.
Figures are saved for the user; name their files in your answer.
When the task is done, call submit with the answer. To ask the user something, reply in plain text.`,
  async equip(context) {
    const mcp = await context.mcpTools({ keepsWholeResults: true });
    return [await python(context, [...workspaceTools(context.sandbox), ...mcp])];
  },
};

export const RECIPES: Record<SessionRecipe["app"], SessionRecipe> = { run: coding, codeact };

async function python(context: RecipeContext, tools: Tool[]): Promise<Tool> {
  return (await (await import("./python/start-python.ts")).startPython(context, tools)) as Tool;
}
