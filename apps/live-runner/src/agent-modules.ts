/**
 * What a host's own agent files can import with nothing installed, and the file in `dist/modules/` that serves each.
 * Packages that are installed where the runner works come first.
 */
export const AGENT_MODULES: Readonly<Record<string, string>> = {
  "@earendil-works/pi-agent-core": "pi-agent-core",
  "@earendil-works/pi-ai": "pi-ai",
  "@earendil-works/pi-ai/compat": "pi-ai-compat",
  "@earendil-works/pi-ai/api/openai-completions": "openai-completions",
  "@earendil-works/pi-ai/api/openai-responses": "openai-responses",
  "@earendil-works/pi-ai/api/anthropic-messages": "anthropic-messages",
};
