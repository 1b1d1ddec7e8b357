// A request is a view of a conversation, made by small pure rules. The same conversation and repairs give the same view.
import { DIALECTS } from "../apis/dialects.ts";
import { asText } from "../json.ts";
import type { Api } from "../upstream.ts";
import { plainAccount } from "./account.ts";
import { dropField, limitOutput } from "./fields.ts";
import { mendIds } from "./ids.ts";
import type { Body } from "./nodes.ts";
import { addStandInSignatures, dropThinking, omit } from "./omissions.ts";
import { alternateRoles, foldSystem } from "./roles.ts";
import { plainSchemas } from "./schemas.ts";
import { skip } from "./skip.ts";
import { mendText } from "./text.ts";

/**
 * `repairs` names the rules that only some providers need: `roles`, `short_ids`, `no_thinking`, `signatures`,
 * `no_system`, `plain_schemas` and `plain_text`, and with an argument `without:FIELD`, `output:TOKENS`, `omit:DIGEST`
 * and `skip:MARK`.
 */
export function viewOf(api: Api, given: Body, learnt: readonly string[]): Body {
  const known = DIALECTS[api].request.knownRepairs.find(([model]) => model.test(asText(given.model)));
  const repairs = [...(known?.[1] ?? []), ...learnt];
  const argumentsOf = (rule: string): string[] =>
    repairs.flatMap((repair) => (repair.startsWith(`${rule}:`) ? repair.slice(rule.length + 1) : []));

  let body = omit(api, skip(api, given, argumentsOf("skip")), new Set(argumentsOf("omit")));
  if (repairs.includes("no_thinking")) body = dropThinking(api, body);
  body = mendIds(api, mendText(api, body), { isShort: repairs.includes("short_ids") });
  if (repairs.includes("signatures")) body = addStandInSignatures(api, body);
  if (repairs.includes("plain_text")) body = plainAccount(api, body);
  if (repairs.includes("no_system")) body = foldSystem(api, body);
  if (repairs.includes("roles")) body = alternateRoles(api, body);
  if (repairs.includes("plain_schemas")) body = plainSchemas(body);
  for (const limit of argumentsOf("output")) body = limitOutput(api, body, Number(limit));
  return argumentsOf("without").reduce(dropField, body);
}
