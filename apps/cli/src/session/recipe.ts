import type { EquipContext } from "@fairlead/harness";
import type { CommandRunnerOptions, SessionOptions } from "@fairlead/live-session/host";
import type { Tool } from "@fairlead/tool-stream";
import type { McpChoices } from "@fairlead/cli-kit/mcp";
import type { SavedSession } from "./saved.ts";

/** What makes one app's sessions differ from another's. */
export interface SessionRecipe {
  app: string;
  /** The default system prompt. */
  system: string;
  /** The built-in runner's command. The runner is an app, so only an app can name it. */
  runner(): CommandRunnerOptions;
  /** Merged into the session's stored settings, and passed to `equip`. */
  settings?: SavedSession["settings"];
  equip(context: RecipeContext): Promise<NonNullable<SessionOptions["tools"]>>;
}

export interface RecipeContext extends EquipContext {
  settings: SavedSession["settings"];
  /** Starts the servers of `--mcp-config`, which then close with the session. */
  mcpTools(this: void, choices?: McpChoices): Promise<Tool[]>;
}
