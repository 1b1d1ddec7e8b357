import { codingRecipe, type SessionRecipe } from "@fairlead/cli-kit/session";

/** The coding agent. A session that was once given `--python` keeps the shell. */
export function runRecipe({ python }: { python?: true } = {}): SessionRecipe {
  return {
    ...codingRecipe,
    settings: python && { python },
    async equip(context) {
      const { tools = [], system } = await codingRecipe.equip(context);
      if (!context.settings?.python) return { tools, system };
      const { startPython } = await import("@fairlead/cli-kit/python");
      return { tools: [...tools, await startPython(context, tools)], system };
    },
  };
}

/** By the `app` that a session was stored with. */
export async function recipeOf(app: string): Promise<SessionRecipe | undefined> {
  if (app === codingRecipe.app) return runRecipe();
  return app === "codeact" ? (await import("@fairlead/cli-kit/python")).codeactRecipe : undefined;
}
