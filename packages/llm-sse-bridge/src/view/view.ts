// A request is a view of a conversation, made by small pure rules. The same conversation and repairs give the same view.
import { asText } from "../json.ts";
import type { Api } from "../upstream.ts";
import { plainAccount } from "./account.ts";
import { dropField } from "./fields.ts";
import { mendIds } from "./ids.ts";
import type { Body } from "./nodes.ts";
import { dropThinking, omit } from "./omissions.ts";
import { alternateRoles, foldSystem } from "./roles.ts";
import { plainSchemas } from "./schemas.ts";
import { mendText } from "./text.ts";

const MISTRAL_MODEL = /(?:mis|mix|devs|codes|minis|magis|pix)tral/i;
const MISTRAL_REPAIRS = ["roles", "short_ids", "no_thinking"];

/**
 * `repairs` names the rules that only some providers need: `roles`, `short_ids`, `no_thinking`, `no_system`,
 * `plain_schemas` and `plain_text`, and with an argument `without:FIELD` and `omit:DIGEST`.
 */
export function viewOf(api: Api, given: Body, learnt: readonly string[]): Body {
  const isMistral = api === "openai-chat" && MISTRAL_MODEL.test(asText(given.model));
  const repairs = isMistral ? [...MISTRAL_REPAIRS, ...learnt] : learnt;
  const argumentsOf = (rule: string): string[] =>
    repairs.flatMap((repair) => (repair.startsWith(`${rule}:`) ? repair.slice(rule.length + 1) : []));

  let body = omit(api, given, new Set(argumentsOf("omit")));
  if (repairs.includes("no_thinking")) body = dropThinking(api, body);
  body = mendIds(api, mendText(body), { isShort: repairs.includes("short_ids") });
  if (repairs.includes("plain_text")) body = plainAccount(body);
  if (repairs.includes("no_system")) body = foldSystem(api, body);
  if (repairs.includes("roles")) body = alternateRoles(api, body);
  if (repairs.includes("plain_schemas")) body = plainSchemas(body);
  return argumentsOf("without").reduce(dropField, body);
}
