import { asList, asObject, asObjects, asText, type JsonObject } from "../../json.ts";
import { lacksItems } from "./parts.ts";
import type { Finding, Profile, Rule } from "./profile.ts";
import { eachMessage, eachSchema, eachTool, firstFinding, maxTools, onlyFields, paired, wholeImages } from "./rules.ts";

const FIELDS = `model messages audio extra_body max_completion_tokens max_tokens modalities n parallel_tool_calls
  presence_penalty reasoning_effort response_format service_tier stop stream stream_options temperature tool_choice
  tools top_p user web_search_options`;
const UNKNOWN_KEYWORDS = ["$schema", "$defs", "const", "examples", "propertyNames"];
const SIGNING_MODEL = /gemini-[3-9]/;
const SIGNATURE = "c2NyaXB0ZWQtdGhvdWdodA==";
/** Google documents the last two for calls that another model made. */
const SIGNATURES = [SIGNATURE, "skip_thought_signature_validator", "context_engineering_is_the_way_to_go"];

const declaration = (at: number): string => `tools[0].function_declarations[${at}]`;
const unknownName = (name: string, place = ""): string =>
  `Invalid JSON payload received. Unknown name "${name}"${place}: Cannot find field.`;
const unevenResults = (): string =>
  "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.";

function checkSchema(node: JsonObject, place: string): Finding {
  const keyword = UNKNOWN_KEYWORDS.find((key) => key in node);
  if (keyword) return unknownName(keyword, ` at '${place}'`);
  if (lacksItems(node)) return `* GenerateContentRequest.${place}.items: missing field.\n`;
  const missing = asList(node.required).findIndex((name) => !Object.hasOwn(asObject(node.properties), asText(name)));
  return missing >= 0 && `* GenerateContentRequest.${place}.required[${missing}]: property is not defined\n`;
}

/** Only the first call of each reply since the last user message needs a signature. */
const signatures: Rule = ({ body }) => {
  if (!SIGNING_MODEL.test(asText(body.model))) return undefined;
  const messages = asObjects(body.messages);
  const lastUser = messages.findLastIndex(({ role }) => role === "user");
  return firstFinding(messages, ({ tool_calls: calls }, at) => {
    const [call] = asObjects(calls);
    if (!call || at < lastUser) return undefined;
    const signature = asText(asObject(asObject(call.extra_content).google).thought_signature);
    if (signature) return !SIGNATURES.includes(signature) && "Corrupted thought signature.";
    return `Function call is missing a thought_signature in functionCall parts. This is required for tools to work correctly, and missing thought_signature may lead to degraded model performance. Additional data, function call \`default_api:${asText(asObject(call.function).name)}\` , position ${at + 1}. Please refer to https://ai.google.dev/gemini-api/docs/thought-signatures for more details.`;
  });
};

const rules: Rule[] = [
  onlyFields(FIELDS, (field) => unknownName(field)),
  maxTools(
    512,
    () => "tools[0].function_declarations: [FIELD_INVALID] At most 512 function declarations can be specified.",
  ),
  eachTool(
    ({ name, at }) =>
      !/^[a-zA-Z_][\w.:-]{0,63}$/.test(name) &&
      `${declaration(at)}.name: [FIELD_INVALID] Invalid function name. Must start with a letter or an underscore. Must be a-z, A-Z, 0-9, or contain underscores (_), dots (.), colons (:), or dashes (-), with a maximum length of 64.`,
  ),
  eachSchema((node, path, { at }) => checkSchema(node, [declaration(at), "parameters", ...path].join("."))),
  eachMessage(({ tool_calls: calls }, at, all) => {
    if (asObjects(calls).length === 0) return undefined;
    const before = all.findLast(({ role }, index) => index < at && role !== "system" && role !== "developer")?.role;
    return (
      before !== "user" &&
      before !== "tool" &&
      "Please ensure that function call turn comes immediately after a user turn or after a function response turn."
    );
  }),
  paired({
    no_call: () => "Please ensure that function response turn comes immediately after a function call turn.",
    no_result: unevenResults,
    two_results: unevenResults,
  }),
  signatures,
  wholeImages(
    () =>
      "Unable to process input image. Please retry or report in https://developers.generativeai.google/guide/troubleshooting",
    ["image/heic", "image/heif"],
  ),
];

export const gemini: Profile = {
  rules: { "openai-chat": rules },
  errorBody: ({ status, message }) => [{ error: { code: status, message, status: "INVALID_ARGUMENT" } }],
  overflow: (_sent, { tokens, window }) => ({
    message: `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
  }),
  callId: (digits) => `function-call-${BigInt(`0x${digits.slice(0, 16)}`)}`,
  finish(reply, { body }) {
    const [call] = asObjects(asObject(asObjects(reply.choices)[0]?.message).tool_calls);
    if (call && SIGNING_MODEL.test(asText(body.model)))
      call.extra_content = { google: { thought_signature: SIGNATURE } };
  },
};
