import { codingRecipe } from "./session/coding-recipe.ts";
import type { SessionRecipe } from "./session/recipe.ts";
import { liveRunnerCommand } from "@fairlead/live-runner";

export const coding: SessionRecipe = codingRecipe(liveRunnerCommand);

/** The coding agent. A session that was once given `--python` keeps the shell. */
export function runRecipe({ python }: { python?: true } = {}): SessionRecipe {
  return {
    ...coding,
    settings: python && { python },
    async equip(context) {
      const tools = await coding.equip(context);
      if (!context.settings?.python) return tools;
      const { startPython } = await import("./python/start-python.ts");
      return [...tools, await startPython(context, tools)];
    },
  };
}

/** By the `app` that a session was stored with. */
export async function recipeOf(app: string): Promise<SessionRecipe | undefined> {
  if (app === coding.app) return runRecipe();
  return app === "codeact" ? (await import("./python/codeact-recipe.ts")).codeactRecipe(liveRunnerCommand) : undefined;
}
