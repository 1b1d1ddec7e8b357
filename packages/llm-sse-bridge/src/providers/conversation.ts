// What a request says, in the same terms for every API.
import { DIALECTS } from "../apis/dialects.ts";
import { asObjects, type JsonObject } from "../json.ts";
import { perFrozen } from "../per-frozen.ts";
import type { Api } from "../upstream.ts";
import { type Body, idFieldOf, isCall, isResult, itemsOf, payloadOf, roleOf } from "../request-repairs/nodes.ts";

export interface RequestOutline {
  system: string;
  /** The last text of the conversation's last item. */
  lastText: string | undefined;
  /** The last text that has the role of the user. */
  lastUserText: string | undefined;
  /** The names of the tools on offer, in the request itself or in an item of its conversation. */
  tools: string[];
  /** The calls of the model's last turn that have results. Each has `json`, or else `input`, as its API has it. */
  answeredCalls: {
    id: string;
    name: string;
    json: string | undefined;
    input: unknown;
    result: string;
    isError: boolean;
  }[];
}

export function readRequest(api: Api, body: Body): RequestOutline {
  const { conversationField, systemField } = DIALECTS[api].request;
  const items = itemsOf(api, body);
  const [first = {}] = items;
  const system = (systemField && body[systemField]) ?? (roleOf(first) === "system" ? first : undefined);
  return {
    system: textsOf(system).join(""),
    lastText: textsOf(items.at(-1) ?? body[conversationField]).at(-1),
    lastUserText: ownTextsOf(items.findLast((item) => item.role === "user" && ownTextsOf(item).length > 0)).at(-1),
    tools: [body, ...items.filter(({ tools }) => tools)].flatMap(toolNames),
    answeredCalls: answeredCalls(items),
  };
}

/** A namespace has tools of its own. */
function toolNames({ tools }: Body): string[] {
  return asObjects(tools).flatMap((tool) => (tool.tools ? toolNames(tool) : String(payloadOf(tool).name)));
}

/** In the Responses API the model's turn is several items. */
function answeredCalls(items: JsonObject[]): RequestOutline["answeredCalls"] {
  const isModels = (item: JsonObject): boolean => item.role === "assistant" || isCall(item);
  const end = items.findLastIndex(isModels) + 1;
  const start = items.findLastIndex((item, at) => at < end && !isModels(item)) + 1;
  const results = new Map(
    items
      .slice(end)
      .flatMap(partsOf)
      .filter(isResult)
      .map((node) => [node[idFieldOf(node)], node]),
  );
  return items
    .slice(start, end)
    .flatMap(partsOf)
    .flatMap((call) => {
      const id = call[idFieldOf(call)];
      const { name, input, arguments: json } = payloadOf(call);
      if (typeof id !== "string" || typeof name !== "string" || !results.has(id)) return [];
      const result = textsOf(results.get(id)).join("\n");
      const isError = results.get(id)?.is_error === true;
      return { id, name, json: typeof json === "string" ? json : undefined, input, result, isError };
    });
}

/** The text that opens a request's conversation, and the characters in all of it but for images and reasoning. */
export function measureRequest(api: Api, body: Body): { opening: string; length: number; endsWithUser: boolean } {
  const items = itemsOf(api, body);
  return {
    opening: textsOf(items.find(({ role }) => role === "user"))[0] ?? "",
    length: items.reduce((sum, item) => sum + lengthOf(item), 0),
    endsWithUser: roleOf(items.at(-1) ?? {}) === "user",
  };
}

const lengthOf = perFrozen((item: JsonObject): number => {
  const calls = partsOf(item).flatMap((part) => {
    const { input, arguments: json } = payloadOf(part);
    return typeof json === "string" ? json : input ? JSON.stringify(input) : [];
  });
  // A run of one character, such as an indent or a rule, may be a single token.
  return [...textsOf(item), ...calls].join("").replace(/(\W)\1+/g, "$1").length;
});

function partsOf(item: JsonObject): JsonObject[] {
  return [item, ...asObjects(item.content), ...asObjects(item.tool_calls)];
}

/** Without those of the tool results that it holds. */
function ownTextsOf({ content }: JsonObject = {}): string[] {
  return textsOf(Array.isArray(content) ? asObjects(content).filter((part) => !isResult(part)) : content);
}

function textsOf(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return asObjects([value].flat()).flatMap((item) => textsOf(item.text ?? item.content ?? item.output));
}
