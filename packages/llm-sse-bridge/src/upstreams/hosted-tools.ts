import { DIALECTS } from "../apis/dialects.ts";
import { BridgeError, oneLine } from "../errors.ts";
import { asList, asObject, asObjects, asText, isObject, type JsonObject } from "../json.ts";
import { perFrozen } from "../per-frozen.ts";
import type { Api } from "../upstream.ts";

/**
 * Names of hosted features to let through. A name also grants its variants: `web_search` grants `web_search_20250305`.
 * Beside tool types there are `remote_urls` (images and files given by URL), `plugins` and `prompt` (stored prompts).
 * Every tool that is not known to run on the client counts as hosted.
 */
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

/** A hosted feature that a request uses: the name that grants it, and words for it. */
type Use = [name: string, what: string];

const REMOTE_URL: Use = ["remote_urls", "An image or file given by URL"];

export function refuseHostedTools(api: Api, body: Readonly<JsonObject>, granted: HostedTools = []): void {
  if (granted === "all") return;
  const demand = ([name, what]: Use): void => {
    if (granted.some((grant) => name === grant || name.startsWith(`${grant}_`))) return;
    throw new BridgeError(
      "hosted_tool_refused",
      `${what} would reach the network through the provider; the host can grant "${name}" in hostedTools`,
    );
  };
  usesInTools(api, body.tools).forEach(demand);
  for (const [field, name] of Object.entries(HOSTED_FIELDS)) {
    const value = body[field];
    if (value && !(Array.isArray(value) && value.length === 0)) demand([name, `The field "${field}"`]);
  }
  if (asText(body.model).includes(":online")) demand(["web_search", 'A model with ":online"']);
  const usesInItem = (itemReaders[api] ??= perFrozen((item) => usesInParts(api, [item])));
  // A lenient server may read the fields of another API too.
  for (const field of PROMPT_FIELDS) for (const item of listOf(body[field])) usesInItem(item).forEach(demand);
}

const itemReaders: Partial<Record<Api, (item: unknown) => Use[]>> = {};

function usesInTools(api: Api, tools: unknown): Use[] {
  return listOf(tools).flatMap((tool): Use[] => {
    const { type, environment, tools: members, name, function: described } = asObject(tool);
    const isLocalShell = type === "shell" && (environment == null || asObject(environment).type === "local");
    const isClients =
      type == null ? name || described : isLocalShell || DIALECTS[api].request.clientTools.test(asText(type));
    if (isClients) return usesInTools(api, members);
    const kind = oneLine(asText(type) || Object.keys(asObject(tool))[0] || "unknown", 60);
    return [[kind, `The hosted tool "${kind}"`], ...usesInTools(api, members)];
  });
}

function usesInParts(api: Api, parts: unknown): Use[] {
  return asObjects(listOf(parts)).flatMap((part): Use[] => [
    ...(hasRemoteUrl(part) ? [REMOTE_URL] : []),
    // Both APIs can offer tools in the middle of a conversation.
    ...(part.type === "mcp_list_tools" ? [] : usesInTools(api, part.tools)),
    ...(part.type === "tool_addition" ? usesInTools(api, asObject(part.tool).definition) : []),
    ...[part.tool_changes, part.content, part.output, part.source].flatMap((inner) => usesInParts(api, inner)),
  ]);
}

function listOf(value: unknown): unknown[] {
  return isObject(value) ? [value] : asList(value);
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
