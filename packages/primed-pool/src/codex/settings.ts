// What it takes for Codex to offer the model no tools, and to add no text of its own.
import { z } from "zod";
import { readReply } from "../replies.ts";

const FEATURES_OFF = `
  shell_tool unified_exec apps plugins remote_plugin browser_use browser_use_external computer_use image_generation
  memories multi_agent goals hooks view_image sleep_tool tool_suggest shell_snapshot skill_mcp_dependency_install
  workspace_dependencies daemon_auto_start daemon_updates`;

export const TEXT_ONLY_CONFIG: Readonly<Record<string, unknown>> = {
  // As config, not as `--disable`, which is fatal for a feature that this version lacks.
  ...Object.fromEntries(
    FEATURES_OFF.trim()
      .split(/\s+/)
      .map((name) => [`features.${name}`, false]),
  ),
  approval_policy: "never",
  web_search: "disabled",
  notify: [],
  check_for_update_on_startup: false,
  "analytics.enabled": false,
  "feedback.enabled": false,
  "agents.enabled": false,
  "tools.experimental_request_user_input.enabled": false,
  "tools.update_plan.enabled": false,
  project_doc_max_bytes: 0,
  "skills.include_instructions": false,
  include_permissions_instructions: false,
  include_environment_context: false,
  include_apps_instructions: false,
  include_collaboration_mode_instructions: false,
  thread_unload_delay_secs: 0,
};

export const KEY_VARIABLE = "FAIRLEAD_CODEX_API_KEY";

/** A provider of our own, since the retries of the built-in one cannot be turned off. */
export function keyProviderConfig(baseUrl = "https://api.openai.com/v1"): Record<string, unknown> {
  const provider = { name: "OpenAI API", base_url: baseUrl, env_key: KEY_VARIABLE, wire_api: "responses" };
  const fields = Object.entries({ ...provider, request_max_retries: 0, stream_max_retries: 0 });
  return {
    model_provider: "fairlead",
    cli_auth_credentials_store: "file",
    ...Object.fromEntries(fields.map(([name, value]) => [`model_providers.fairlead.${name}`, value])),
  };
}

/** Strings, numbers, booleans and empty lists read the same in JSON and TOML. */
export function configArgs(config: Record<string, unknown>): string[] {
  return Object.entries(config).flatMap(([name, value]) => ["-c", `${name}=${JSON.stringify(value)}`]);
}

/** Some tools come with the model, whatever the settings say, so Codex gets a copy of its catalog without them. */
export function catalogWithoutTools(bundled: string): string {
  const { models } = readReply(z.object({ models: z.array(z.looseObject({})) }), JSON.parse(bundled));
  const none = {
    tool_mode: null,
    multi_agent_version: null,
    apply_patch_tool_type: null,
    experimental_supported_tools: [],
    supports_search_tool: false,
  };
  return JSON.stringify({ models: models.map((model) => ({ ...model, ...none })) });
}

/** Turns off each MCP server of the user's config. Naming one that is not there would be an error. */
export function mcpServersOff(configReply: unknown): object {
  const shape = z.object({ config: z.object({ mcp_servers: z.record(z.string(), z.unknown()).nullish() }) });
  const names = Object.keys(readReply(shape, configReply).config.mcp_servers ?? {});
  return names.length > 0 ? { mcp_servers: Object.fromEntries(names.map((name) => [name, { enabled: false }])) } : {};
}
