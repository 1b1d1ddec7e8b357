import { DIALECTS } from "../apis/dialects.ts";
import { BridgeError, oneLine } from "../errors.ts";
import { asList, asObject, asText, isObject, type JsonObject } from "../json.ts";
import type { Api } from "../upstream.ts";

/** Names of hosted features to let through. A name also grants its variants: `web_search` grants `web_search_20250305`. */
export type HostedTools = readonly string[] | "all";

const PROMPT_FIELDS = new Set(
  Object.values(DIALECTS).flatMap(({ request }) => [request.conversationField, request.systemField ?? []].flat()),
);

/** Request fields that turn on hosted tools, and the name that grants each. A stored prompt brings its own tools. */
const HOSTED_FIELDS: Record<string, string> = {
  mcp_servers: "mcp",
  web_search_options: "web_search",
  search_parameters: "web_search",
  enable_search: "web_search",
  plugins: "plugins",
  prompt: "prompt",
};

export function refuseHostedTools(api: Api, body: Readonly<JsonObject>, granted: HostedTools = []): void {
  if (granted === "all") return;
  const demand = (name: string, what: string): void => {
    if (granted.some((grant) => name === grant || name.startsWith(`${grant}_`))) return;
    throw new BridgeError(
      "hosted_tool_refused",
      `${what} would reach the network through the provider; the host can grant "${name}" in hostedTools`,
    );
  };
  const checkTools = (tools: unknown): void => {
    for (const tool of isObject(tools) ? [tools] : asList(tools)) {
      const { type, environment, tools: members, name, function: described } = asObject(tool);
      const isLocalShell = type === "shell" && (environment == null || asObject(environment).type === "local");
      const isClients =
        type == null ? name || described : isLocalShell || DIALECTS[api].request.clientTools.test(asText(type));
      const kind = oneLine(asText(type) || Object.keys(asObject(tool))[0] || "unknown", 60);
      if (!isClients) demand(kind, `The hosted tool "${kind}"`);
      checkTools(members);
    }
  };
  const checkParts = (parts: unknown): void => {
    if (typeof parts !== "object" || parts === null) return;
    for (const part of Array.isArray(parts) ? parts : [parts]) {
      if (!isObject(part)) continue;
      if (hasRemoteUrl(part)) demand("remote_urls", "An image or file given by URL");
      // Both APIs can offer tools in the middle of a conversation.
      if (part.tools && part.type !== "mcp_list_tools") checkTools(part.tools);
      if (part.type === "tool_addition") checkTools(asObject(part.tool).definition);
      checkParts(part.tool_changes);
      checkParts(part.content);
      checkParts(part.output);
      checkParts(part.source);
    }
  };

  checkTools(body.tools);
  for (const [field, name] of Object.entries(HOSTED_FIELDS)) {
    const value = body[field];
    if (value && !(Array.isArray(value) && value.length === 0)) demand(name, `The field "${field}"`);
  }
  if (asText(body.model).includes(":online")) demand("web_search", 'A model with ":online"');
  // A lenient server may read the fields of another API too.
  for (const field of PROMPT_FIELDS) checkParts(body[field]);
}

function hasRemoteUrl(part: JsonObject): boolean {
  return (
    isRemote(part.image_url) ||
    isRemote(part.file_url) ||
    isRemote(part.video_url) ||
    isRemote(part.audio_url) ||
    isRemote(part.document_url) ||
    (part.type === "url" && isRemote(part.url)) ||
    (isObject(part.file) && /^\s*https?:/i.test(asText(part.file.file_data)))
  );
}

function isRemote(value: unknown): boolean {
  const url = isObject(value) ? value.url : value;
  return typeof url === "string" && !url.startsWith("data:");
}
