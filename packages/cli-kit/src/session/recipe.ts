import type { EquipContext } from "@fairlead/harness";
import type { CommandRunnerOptions, SessionOptions } from "@fairlead/live-session/host";
import type { Tool } from "@fairlead/tool-stream";
import type { McpChoices } from "../mcp.ts";
import type { SavedSession } from "./saved.ts";

/** What makes one app's sessions differ from another's. */
export interface SessionRecipe {
  app: string;
  /** Unless the user gave one. */
  system: string;
  /** The built-in runner's command. The runner is an app, so only an app can name it. */
  runner(): CommandRunnerOptions;
  /** Stored with the session, over what it had, and given back to `equip`. */
  settings?: SavedSession["settings"];
  equip(context: RecipeContext): Promise<NonNullable<SessionOptions["tools"]>>;
}

export interface RecipeContext extends EquipContext {
  settings: SavedSession["settings"];
  /** Starts the servers of `--mcp-config`, which then close with the session. */
  mcpTools(this: void, choices?: McpChoices): Promise<Tool[]>;
}
